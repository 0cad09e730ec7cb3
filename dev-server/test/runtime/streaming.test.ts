import { randomUUID } from "node:crypto";
import { join } from "node:path";
import fc from "fast-check";
import Libsql from "libsql";
import { SqliteStore } from "tantra-acp/server/node";
import { expect, onTestFinished, test, vi } from "vitest";
import { deferred, nextTask } from "../../src/support/timing.js";
import { AWKWARD, closing, onEachStore, tempDirectory, times } from "../journal/fixtures.js";
import { forever, startWorker } from "./harness.js";

/** Enough for their chunks to be held back and to share commits. */
const MANY = 12;

const saidIn = (events) =>
  events.flatMap((event) => (event.type === "text_delta" ? event.text : []));

/** Sessions with an open turn each, which says what the test has it say. */
async function startTurns(store, count, overrides = {}) {
  const turns = new Map();
  const over = deferred();
  const agent = { run: (turn) => (turns.set(turn.session.id, turn), over.promise) };
  const worker = await startWorker(agent, { store, overrides });
  const sessions = await times(count, () => worker.open());
  for (const session of sessions) await session.prompt("go");
  await expect.poll(() => turns.size).toBe(count);
  const said = [];
  async function say(text) {
    said.push(text);
    for (const turn of turns.values()) await turn.emit({ type: "text_delta", text });
    await nextTask();
  }
  return { ...worker, agent, sessions, turns, said, say, end: over.resolve };
}

/** The events that a connection which keeps up would be sent. */
function follow(runtime, id) {
  const sent = [];
  let [seq, sending] = [0, Promise.resolve()];
  runtime.watchTree(id, {
    onChange({ headers: [header] }) {
      if (!header || header.lastSeq === seq) return;
      const page = runtime.readEvents(id, seq, header.lastSeq - seq);
      seq = header.lastSeq;
      sending = sending.then(async () => void sent.push(...(await page)));
    },
    onError() {},
  });
  return sent;
}

onEachStore("streaming", (newStore) => {
  test("what was sent is what is stored, among renames, forks and lost replies", async () => {
    const store = await newStore();
    const { runtime, line, sessions, turns, said, say, end } = await startTurns(store, MANY);
    const sent = sessions.map(({ id }) => follow(runtime, id));
    await say("first");
    for (const turn of turns.values()) await turn.flush();
    const titles = sessions.map(() => null);
    const forks = [];
    const actions = [
      (n) => runtime.patchHeader(sessions[n].id, { title: (titles[n] = `at ${said.length}`) }),
      async (n) => forks.push(await runtime.fork(sessions[n].id, { commandId: randomUUID() })),
      (n) => turns.get(sessions[n].id).flush(),
      async (n) => {
        line.repliesToLose = 1;
        await say("unanswered");
        await turns.get(sessions[n].id).flush();
        await expect.poll(() => line.repliesToLose, { interval: 5 }).toBe(0);
      },
    ];
    const chunk = fc.constantFrom("word ", "\ud83d", "\ude00", "\0", AWKWARD);
    const chunks = fc.array(chunk, { minLength: 10, maxLength: 20 });
    const steps = fc.tuple(chunks, fc.nat(MANY - 1), fc.constantFrom(...actions));
    for (const [texts, n, act] of fc.sample(steps, { seed: 1, numRuns: 24, unbiased: true })) {
      for (const text of texts) await say(text);
      await act(n);
    }
    end();

    for (const [n, session] of sessions.entries()) {
      await session.idle();
      const stored = await store.readEvents(session.id, 0, 1e6);
      expect(saidIn(await session.events())).toEqual(said);
      await expect.poll(() => sent[n].length).toBe(stored.length);
      expect(JSON.stringify(sent[n])).toBe(JSON.stringify(stored));
      expect(await runtime.header(session.id)).toMatchObject({ title: titles[n] });
    }
    expect(forks).not.toEqual([]);
    for (const { id } of forks) {
      const copied = saidIn(await sessions[0].events(id));
      expect(copied).toEqual(said.slice(0, copied.length));
      expect(await sessions[0].texts(id)).toEqual([copied.join("")]);
    }
  });

  test.each(["close", "drain"])("a %s stores the chunks that were held back", async (stop) => {
    const { runtime, sessions, said, say } = await startTurns(await newStore(), MANY);
    for (const text of "abcdef") await say(text);
    await runtime[stop]();
    for (const session of sessions) {
      expect(saidIn(await session.events())).toEqual(said);
      expect(await session.texts()).toEqual(["abcdef"]);
    }
  });

  test("a session that is deleted with chunks held back stays empty, and stops no other", async () => {
    const store = await newStore();
    const { runtime, sessions, say, end } = await startTurns(store, MANY);
    const [deleted, ...others] = sessions;
    for (const text of "abcdef") await say(text);
    await runtime.delete(deleted.id);
    end();
    for (const session of others) await expect.poll(() => session.texts()).toEqual(["abcdef"]);
    await runtime.close();
    expect([await deleted.headers(), await deleted.events()]).toEqual([[], []]);
  });

  test("after a takeover, a message is the chunks that were stored, and the old worker adds none", async () => {
    const store = await newStore();
    const { runtime, line, agent, sessions, turns, said, say } = await startTurns(store, MANY);
    for (let n = 0; n < 300; n++) await say(`${n} `);
    for (const turn of turns.values()) await turn.flush();
    const stored = [...said];
    await store.retire(line.workers[0]);
    await say("too late");
    await startWorker(agent, { store });
    for (const session of sessions) await session.idle();
    await runtime.close({ drainMs: 0 });
    for (const session of sessions) {
      expect(saidIn(await session.events())).toEqual(stored);
      expect(await session.texts()).toEqual([stored.join("")]);
    }
  });

  test.each([
    ["flush", async (turn, change) => change(await turn.flush())],
    ["watch", (turn, change) => turn.watch(change)],
  ])("a change to the header that %s gave is not stored", async (name, withHeader) => {
    const store = await newStore();
    let isSlow = false;
    // So that `flush` sees the patch before the turn is told of it.
    const readTree = (...args) => (isSlow ? forever : store.readTree(...args));
    const { runtime, sessions, turns, said, say } = await startTurns(store, 1, { readTree });
    const [[session], [turn]] = [sessions, turns.values()];
    isSlow = name === "flush";
    await runtime.patchHeader(session.id, { metadata: { owner: "ada" } });
    await withHeader(turn, (header) => delete header.metadata.owner);
    for (const text of "abcd") {
      await say(text);
      await session.seen("text_delta", said.length);
    }
    expect((await runtime.header(session.id)).metadata).toEqual({ owner: "ada" });
  });
});

test("chunks that meet a full disk are sent only once they are stored, and then once", async () => {
  const exec = vi.spyOn(Libsql.prototype, "exec");
  const store = closing(await SqliteStore.open(join(tempDirectory(), "sessions.db")));
  const [database] = exec.mock.contexts;
  exec.mockRestore();
  const { runtime, logger, sessions, said, say, end } = await startTurns(store, MANY);
  const sent = sessions.map(({ id }) => follow(runtime, id));

  const emitWarning = vi.spyOn(process, "emitWarning");
  onTestFinished(() => emitWarning.mockRestore());

  // The file cannot grow any more.
  database.exec("PRAGMA max_page_count = 1");
  while (logger.warn.mock.calls.length === 0) await say(`${said.length} `.repeat(100));
  expect(logger.warn.mock.calls[0][0]).toContain("is the disk full?");
  for (const [n, { id }] of sessions.entries())
    expect(sent[n]).toEqual((await store.readEvents(id, 0, 1e6)).slice(0, sent[n].length));

  database.exec("PRAGMA max_page_count = 1000000");
  end();
  for (const [n, session] of sessions.entries()) {
    await session.idle();
    expect(saidIn(await session.events())).toEqual(said);
    await expect.poll(() => saidIn(sent[n].map(({ event }) => event))).toEqual(said);
  }
  expect(emitWarning).not.toHaveBeenCalled();
});
