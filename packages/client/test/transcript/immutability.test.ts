import { entryKey, entryKeys, entryOf, rosterEntryOf, viewOf } from "#entries";
import fc from "fast-check";
import { apply, empty, reset } from "tantra-acp/client";
import { expect, test } from "vitest";
import { child, chunk, fold, progress, state, thoughtChunk } from "./updates.js";

/** Copies everything for each update, which is slow and plainly right. */
function naive(before, { sessionId, update }) {
  const { sessions, roster } = before;
  if (!update) {
    const kept = Object.entries(sessions).filter(([id]) => id !== sessionId);
    return { ...before, sessions: Object.fromEntries(kept) };
  }
  if (update.sessionUpdate === "subagent_update") {
    const entry = { parentId: sessionId, title: update.title, state: null };
    return { ...before, roster: { ...roster, [update.sessionId]: entry } };
  }
  const blank = {
    entries: [],
    state: null,
    title: null,
    updatedAt: null,
    configOptions: [],
    queue: [],
    writerReason: null,
  };
  const view = { ...(sessions[sessionId] ?? blank) };
  const upsert = (kind, id, revise) => {
    const at = view.entries.findIndex((entry) => entry.kind === kind && entry.id === id);
    const entry = { kind, id, ...revise(view.entries[at]) };
    view.entries = at < 0 ? [...view.entries, entry] : view.entries.with(at, entry);
  };
  if (update.sessionUpdate === "state_update") {
    view.state = { state: update.state };
  } else if (update.toolCallId) {
    upsert("tool", update.toolCallId, (old) => ({
      progress: [...(old?.progress ?? []), update.content.content.text],
    }));
  } else {
    const kind = update.sessionUpdate === "agent_thought_chunk" ? "thought" : "agent";
    upsert(kind, update.messageId, (old) => ({
      text: (old?.text ?? "") + update.content.text,
      final: false,
    }));
  }
  return { ...before, sessions: { ...sessions, [sessionId]: view } };
}

const id = (count) => fc.nat(count - 1).map((n) => `id${n}`);
const piece = fc.constantFrom("a", "b", "c");
const often = (weight, arbitrary) => ({ weight, arbitrary });
const rarely = (arbitrary, odds) =>
  fc.oneof(often(odds, fc.constant(undefined)), often(1, arbitrary));

const step = fc.record({
  sessionId: fc.oneof(often(9, fc.constant("s")), often(1, id(5))),
  // No update stands for a reset.
  update: fc.oneof(
    often(
      40,
      fc.tuple(id(12), piece).map((args) => chunk(...args)),
    ),
    often(
      20,
      fc.tuple(id(12), piece).map((args) => thoughtChunk(...args)),
    ),
    often(
      50,
      fc.tuple(id(1), piece).map((args) => progress(...args)),
    ),
    often(
      40,
      fc.tuple(id(40), piece).map(([id, title]) => child(id, { title })),
    ),
    often(10, fc.constantFrom(state("idle"), state("running"))),
    often(1, fc.constant(undefined)),
  ),
  forkFrom: rarely(fc.nat(), 60),
  // Reading a version builds its arrays, so when that happens must not matter.
  read: rarely(fc.nat(), 40),
});

function expectAlike({ fast, slow }) {
  for (const [sessionId, { entries }] of Object.entries(slow.sessions)) {
    const view = viewOf(fast, sessionId);
    const keys = entries.map(entryKey);
    expect(keys.map((key) => entryOf(view, key))).toEqual(entries);
    expect(entryKeys(view)).toEqual(keys);
    expect(entryOf(view, "agent:id0") !== undefined).toBe(keys.includes("agent:id0"));
  }
  expect(rosterEntryOf(fast, "id0")).toEqual(slow.roster.id0);
  expect(fast).toEqual(slow);
}

test("every version equals a naive fold, whatever is forked from it or read in between", () => {
  const property = fc.property(
    fc.array(step, { minLength: 200, maxLength: 300 }),
    fc.nat(),
    (steps, first) => {
      const versions = [{ fast: empty(), slow: { sessions: {}, roster: {}, requests: {} } }];
      for (const step of steps) {
        const { fast, slow } = versions.at(
          step.forkFrom === undefined ? -1 : step.forkFrom % versions.length,
        );
        versions.push({
          fast: step.update
            ? apply(fast, step.sessionId, step.update)
            : reset(fast, step.sessionId),
          slow: naive(slow, step),
        });
        if (step.read !== undefined) expectAlike(versions[step.read % versions.length]);
      }
      const split = first % versions.length;
      [...versions.slice(0, split).reverse(), ...versions.slice(split)].forEach(expectAlike);
    },
  );
  fc.assert(property, { seed: 20_260_101, numRuns: 15, endOnFailure: true });
});

test.each([
  ["a spread", (transcript) => ({ ...transcript, sessions: { s: { ...transcript.sessions.s } } })],
  ["structuredClone", (transcript) => structuredClone(transcript)],
  ["JSON", (transcript) => JSON.parse(JSON.stringify(transcript))],
])("a transcript can be continued after a copy by %s", (_, copy) => {
  const start = [chunk("m", "a"), progress("t", "1"), child("c")];
  const rest = [chunk("m", "b"), progress("t", "2"), child("d"), chunk("n", "c")];
  const copied = copy(fold(start));
  expect(fold(rest, copied)).toEqual(fold([...start, ...rest]));
  expect(copied).toEqual(fold(start));
});

test("the list of keys stays the same array until an entry is added", () => {
  const first = fold([chunk("m", "a")]);
  const streamed = fold(Array(100).fill(chunk("m", "b")), first);
  expect(entryKeys(streamed.sessions.s)).toBe(entryKeys(first.sessions.s));
  expect(entryKeys(fold([chunk("n", "c")], streamed).sessions.s)).toEqual(["agent:m", "agent:n"]);
});

test("an early version of a long stream can still be read", () => {
  const early = fold([chunk("m", "a"), chunk("m", "b")]);
  const late = fold(
    Array.from({ length: 50_000 }, (_, n) => chunk(`m${n}`, "c")),
    early,
  );
  expect(early.sessions.s.entries).toMatchObject([{ text: "ab" }]);
  expect(late.sessions.s.entries).toHaveLength(50_001);
});
