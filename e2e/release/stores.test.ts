import Libsql from "libsql";
import { fileOf } from "tantra-acp/server";
import { startDevServer } from "tantra-acp/server/node";
import { createAcpStore } from "tantra-acp/store";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { release as closeFile } from "../../dev-server/src/journal/sqlite/file.js";
import { hasPostgres, sql, startPostgres } from "../../dev-server/test/cluster/support/index.js";
import { AWKWARD } from "../../dev-server/test/journal/fixtures.js";
import { codingAgent, refundAgent, signUpAgent } from "./support/agents.js";
import { copyPostgres, copySqlite, fixture, RELEASES } from "./support/fixtures.js";
import { connect, connectProfile, cursorOf, webSocketFactory } from "./support/replay.js";

const postgres = hasPostgres("the released databases") ? await startPostgres() : undefined;
afterAll(() => postgres?.close());

const kinds = postgres ? ["sqlite", "postgres"] : ["sqlite"];

/** Today's server, on a copy of what a release stored. */
async function serve(release: string, kind: string, scenario?) {
  const copy = kind === "sqlite" ? copySqlite(release) : await copyPostgres(release, postgres);
  const server = await startDevServer({ port: 0, store: copy.store, scenario });
  return { ...server, close: () => server.close().finally(copy.remove) };
}

/** A page that has a session open. */
function openPage(server, sessionId: string, options = {}) {
  const store = createAcpStore({ url: server.webSocketUrl, webSocketFactory, ...options });
  onTestFinished(() => store.close());
  store.retain(sessionId);
  const now = () => store.getState().sessions.get(sessionId);
  const said = () => now()?.entries.flatMap(({ kind, text }) => (kind === "agent" ? text : []));
  return { store, now, said, session: store.session(sessionId) };
}

describe.each(RELEASES.flatMap((release) => kinds.map((kind) => ({ release, kind }))))(
  "a $kind store that $release wrote",
  ({ release, kind }) => {
    const { finished, crashed, prompts, updates, entries } = fixture(release, `${kind}.json`);
    let server;

    beforeAll(async () => {
      server = await serve(release, kind);
    });
    afterAll(() => server?.close());

    async function open(connectTo = connect) {
      const connected = await connectTo(server.webSocketUrl);
      onTestFinished(() => (connected.client ? connected.client.disconnect() : connected.close()));
      return connected;
    }

    test("lists its sessions, with their titles and options", async () => {
      const { client } = await open();
      const { sessions } = await client.listSessions();
      for (const sessionId of [crashed, finished])
        expect(sessions).toContainEqual(expect.objectContaining({ sessionId, title: "deploy" }));
      expect(sessions[0].sessionId).toBe(crashed);
      const { configOptions } = await client.resume(finished);
      expect(configOptions).toContainEqual(expect.objectContaining({ currentValue: "demo-smart" }));
    });

    test("shows in the live list, and opens at its recent part", async () => {
      const { store, now } = openPage(server, finished, { history: "recent" });
      store.list.refresh();
      const listed = () =>
        store.getState().list.sessions.map(({ sessionId, status }) => [sessionId, status]);
      await expect.poll(listed).toContainEqual([finished, "idle"]);
      await expect.poll(() => now()?.entries.at(-1)).toMatchObject({ stopReason: "cancelled" });
    });

    test("replays to a client of the profile as it did then, frame for frame", async () => {
      const { replay } = await open(connectProfile);
      for (const id of Object.keys(updates)) expect(await replay(id)).toMatchObject(updates[id]);
    });

    test("gives today's client every entry", async () => {
      const { client, entries: entriesOf } = await open();
      for (const [id, then] of Object.entries(entries)) {
        await client.resume(id);
        const kept = new Set(then.map((entry) => entry.kind));
        expect(entriesOf(id).filter((entry) => kept.has(entry.kind))).toMatchObject(then);
      }
    });

    test("resumes after each cursor that it gave out", async () => {
      const { replay } = await open(connectProfile);
      const cursors = updates[finished].map(cursorOf);
      for (const [index, cursor] of cursors.entries())
        expect((await replay(finished, cursor)).map(cursorOf)).toEqual(cursors.slice(index + 1));
    });

    test("knows its command ids", async () => {
      const { client } = await open();
      await client.resume(finished, { mode: "write" });
      const { lastSeq } = await server.runtime.header(finished);
      const sent = prompts.filter(({ sessionId }) => sessionId === finished);
      for (const { content, commandId } of sent) {
        expect(await client.prompt(finished, content, { commandId })).toEqual({
          messageId: commandId,
        });
      }
      const other = client.prompt(finished, [{ type: "text", text: "other" }], sent[0]);
      await expect(other).rejects.toMatchObject({ code: "command_conflict" });
      expect(await server.runtime.header(finished)).toMatchObject({ lastSeq });
    });

    test("interrupts the turn that a crash left open, and runs the queued prompt", async () => {
      const { client, entries: entriesOf } = await open();
      await client.resume(crashed);
      const shown = ({ kind: entry }) => ["user", "agent", "tool", "status"].includes(entry);
      await expect
        .poll(() => entriesOf(crashed).filter(shown))
        .toMatchObject([
          { kind: "user" },
          { kind: "agent", text: "The build is green. I need your approval to ship it." },
          { kind: "tool", status: "failed" },
          { kind: "status", stopReason: "_tantra_interrupted" },
          { kind: "user", id: prompts.at(-1).commandId },
          { kind: "agent", text: "1 2 3 ", final: true },
        ]);
    });

    test("can be forked", async () => {
      const { now, session } = openPage(server, finished);
      await expect.poll(() => now()?.phase).toBe("live");
      const last = now().entries.findLastIndex((entry) => entry.kind === "user");
      const fork = openPage(server, await session.edit(now().entryKeys[last], "stream 2"));
      await expect.poll(() => fork.said()?.at(-1)).toBe("1 2 ");
      expect(fork.now().entries.map((entry) => entry.kind)).toEqual([
        ...now()
          .entries.slice(0, last + 1)
          .map((entry) => entry.kind),
        "agent",
      ]);
    });
  },
);

describe.each(kinds)("in the %s store of 85f5dd8", (kind) => {
  const stored = fixture("85f5dd8", `${kind}.json`);

  async function openOn(scenario, sessionId: string) {
    const server = await serve("85f5dd8", kind, scenario);
    onTestFinished(() => server.close());
    const page = openPage(server, sessionId);
    await expect.poll(() => page.now()?.phase).toBe("live");
    return { ...page, server };
  }

  test("a model's approval still waits, and its tool runs once", async () => {
    const { agent, model, paid } = refundAgent();
    const { now, said } = await openOn(agent, stored.approval);
    const input = { order: "A-2", sum: 50 };
    await expect
      .poll(() => now().ask)
      .toMatchObject({ kind: "approval", status: "answerable", toolCall: { rawInput: input } });
    now().ask.respond(true);

    await expect.poll(() => now().running).toBe(false);
    expect(said()).toEqual(["I will refund it.", "Refunded.", "I will refund it.", "Refunded."]);
    expect(paid).toEqual([input]);
    // The store has a queued prompt in another session too, which this model answers.
    const requests = model.doStreamCalls.map(({ prompt }) => JSON.stringify(prompt));
    expect(requests.filter((request) => request.includes("A-1"))).toEqual([
      expect.stringMatching(/Paid 50 for A-1.*Paid 50 for A-2/),
    ]);
  });

  test("a form still waits, and the answer before it is kept", async () => {
    const { now, said } = await openOn(signUpAgent, stored.form);
    await expect
      .poll(() => now().ask)
      .toMatchObject({ status: "answerable", schema: { required: ["name", "seats"] } });
    now().ask.respond({ name: "Ada", seats: 3 });
    await expect.poll(said).toEqual(["3 team seats for Ada."]);
  });

  test("the answers to questions and forms are sent with the transcript", async () => {
    const { server } = await openOn(undefined, stored.finished);
    const { client, updates } = await connect(server.webSocketUrl);
    onTestFinished(() => client.disconnect());
    await client.resume(stored.finished);
    for (const words of ["ada@example.com", "Not on a Friday", "Sign in to connect your account."])
      expect(JSON.stringify(updates)).toContain(words);
  });

  test("a fork is a version of its conversation, and holds the same file", async () => {
    const { server, store, now, said } = await openOn(undefined, stored.fork);
    await expect.poll(() => said().at(-1)).toBe("1 2 3 4 ");
    const versions = await server.runtime.versions(await server.runtime.header(stored.fork));
    expect(versions.map(({ id }) => id)).toEqual([stored.original, stored.fork]);

    await server.runtime.delete(stored.original);
    const file = await store.files.read(stored.fork, now().entries[0].content.find(fileOf));
    expect(await file.text()).toBe("Grüße\n");
  });

  test("an external agent goes on in its own session, with the option that was chosen", async () => {
    const { session, said } = await openOn(codingAgent(), stored.external);
    session.send("again");
    // In a new session, the agent would first be told what was said before.
    await expect.poll(() => said().at(-1)).toBe("I heard: again");
    session.send("settings");
    await expect.poll(() => said().at(-1)).toContain("model=large");
  });
});

test.each(kinds)(
  "what a browser sent to an earlier %s store is in clientMetadata",
  async (kind) => {
    const copy =
      kind === "sqlite" ? copySqlite("85f5dd8") : await copyPostgres("85f5dd8", postgres);
    onTestFinished(() => copy.remove());
    const sent = { ticket: AWKWARD };
    const edit = `sessions SET header = replace(header, '"metadata":{', '"metadata":${JSON.stringify(sent).slice(0, -1).replaceAll("'", "''")},')`;
    if (kind === "postgres") await sql(copy.store, `UPDATE tantra_acp.${edit}`);
    else {
      const database = new Libsql(copy.store);
      database.exec(`UPDATE ${edit}`);
      closeFile(database);
    }

    const { runtime, close } = await startDevServer({ port: 0, store: copy.store });
    onTestFinished(() => close());
    const header = await runtime.header(fixture("85f5dd8", `${kind}.json`).finished);
    expect(header.clientMetadata).toEqual(sent);
    expect(header.metadata).toEqual({ ...sent, acp_cwd: "/" });
  },
);
