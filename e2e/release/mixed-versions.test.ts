import * as client from "tantra-acp/client";
import * as react from "tantra-acp/react";
import * as server from "tantra-acp/server";
import { describe, expect, onTestFinished, test } from "vitest";
import { released } from "./support/released.js";
import { connect } from "./support/replay.js";

const current = { ...client, ...react, ...server };
const old = Object.assign({}, ...(await Promise.all(["client", "react", "server"].map(released))));

const QUICK = { reconnectBaseMs: 1, reconnectCapMs: 4, reconnectStableMs: 0 };
const said = (session) =>
  session?.entries.flatMap((entry) => (entry.kind === "agent" ? entry.text : []));

describe.each([
  ["the released client on today's server", old, current],
  ["today's client on the released server", current, old],
])("%s", (_name, front, back) => {
  async function serve() {
    const scenario = back.scenario(async (t) => {
      if (t.text !== "ship it") return t.say(`Noted: ${t.text}`);
      await t.say("one two ");
      await t.gate("midway");
      await t.say("three");
      const { allowed } = await t.tool({ name: "deploy", approval: true, result: "live" });
      const size = await t.choose("Which size?", ["small", "large"]);
      await t.say(`${allowed} ${size} ${await t.ask("Whose?")}`);
    });
    const acp = await back.createTestServer({ scenario });
    onTestFinished(() => acp.close());
    return acp;
  }

  async function openTab(acp) {
    const errors = [];
    const store = front.createAcpStore({
      url: "ws://test/acp",
      webSocketFactory: acp.webSocketFactory,
      timing: QUICK,
      onError: (error) => errors.push(error),
    });
    onTestFinished(() => store.close());
    const id = await store.list.create();
    store.retain(id);
    return {
      store,
      id,
      errors,
      ...store.session(id),
      now: () => store.getState().sessions.get(id),
    };
  }

  test("the store keeps the promise through a lost response and drops", async () => {
    const acp = await serve();
    const { send, now, errors } = await openTab(acp);
    await acp.loseResponse("session/prompt");
    send("ship it");
    await acp.reached("midway");
    await acp.dropSockets();
    await acp.release("midway");
    for (const [kind, answer] of [
      ["approval", true],
      ["choice", "large"],
      ["free_text", "Ada"],
    ]) {
      await expect.poll(() => now()?.ask).toMatchObject({ kind, status: "answerable" });
      now().ask.respond(answer);
    }
    await expect.poll(() => said(now())).toEqual(["one two three", "true large Ada"]);
    expect(await acp.prompts()).toHaveLength(1);
    expect(errors).toEqual([]);
  });

  test("the store withdraws, renames, stops, lists and deletes", async () => {
    const acp = await serve();
    const { store, id, send, withdraw, rename, cancel, now } = await openTab(acp);
    send("ship it");
    const [second, third] = [send("second"), send("third")];
    await expect
      .poll(() => now()?.queue.map(({ commandId }) => commandId))
      .toEqual([second, third]);
    withdraw(second);
    rename("Release");
    await expect.poll(now).toMatchObject({ title: "Release", queue: [{ commandId: third }] });
    cancel();
    await expect
      .poll(now)
      .toMatchObject({ running: false, queue: [], state: { stopReason: "cancelled" } });

    store.list.refresh();
    await expect.poll(() => store.getState().list.sessions).toMatchObject([{ title: "Release" }]);
    await store.list.delete(id);
    expect(await acp.runtime.header(id)).toBeUndefined();
  });

  test("the bare client resumes from its cursor after a restart", async () => {
    const acp = await serve();
    const options = { webSocketFactory: acp.webSocketFactory, timing: QUICK };
    const { client: bare, transcript } = await connect(front, "ws://test/acp", options);
    onTestFinished(() => bare.disconnect());
    const { sessionId } = await bare.newSession();
    await bare.prompt(sessionId, [{ type: "text", text: "ship it" }]);
    await expect.poll(() => said(transcript().sessions[sessionId])).toEqual(["one two "]);
    await acp.restart();
    await expect
      .poll(() => transcript().sessions[sessionId].entries)
      .toMatchObject([
        { kind: "user" },
        { text: "one two ", final: true },
        { stopReason: "_tantra_interrupted" },
      ]);
  });
});
