import { deepStrictEqual } from "node:assert";
import { apply, empty, type SessionUpdate } from "tantra-acp/client";
import { compare, cpuTime, duration, figure, worstOf } from "../harness/index.js";
import type { Case, Rounds, Row } from "../harness/index.js";
import { mixedEntries, mixedFrames, SESSION_ID } from "./tape.js";

export default async function reduce(): Promise<Row[]> {
  const cases = [
    await measure(30_000, { rounds: 7, warmUps: 2 }),
    await measure(300_000, { rounds: 3, warmUps: 1 }),
  ];
  return [worstOf("Parse and `apply`, against `JSON.parse` alone", { atMost: 3 }, cases)];
}

async function measure(count: number, rounds: Rounds): Promise<Case> {
  const frames = mixedFrames(count);
  const expected = mixedEntries(count);

  function parseOnly(): SessionUpdate | undefined {
    let last: SessionUpdate | undefined;
    for (const frame of frames) last = JSON.parse(frame).params.update;
    return last;
  }

  // It outlives its round. Were no transcript alive at a forced collection, V8 would drop the
  // reducer's compiled code, and every round would be a cold one.
  let transcript = empty();

  function parseAndApply() {
    let last: SessionUpdate | undefined;
    transcript = empty();
    for (const frame of frames) {
      const { sessionId, update } = JSON.parse(frame).params;
      transcript = apply(transcript, sessionId, (last = update));
    }
    return { last, entries: transcript.sessions[SESSION_ID]?.entries };
  }

  const { parse, ours } = await compare(
    {
      parse: () => cpuTime(parseOnly),
      async ours() {
        const { cost, output } = await cpuTime(parseAndApply);
        deepStrictEqual(output.entries, expected);
        return { cost, output: output.last };
      },
    },
    rounds,
  );
  return { name: `${figure(count)} updates`, ratio: ours / parse, figures: duration(ours) };
}
