import { deepStrictEqual } from "node:assert";
import { apply, empty, type SessionUpdate } from "tantra-acp/client";
import { compare, cpuTime, duration, figure, type Row } from "../harness/index.js";
import { mixedEntries, mixedFrames, SESSION_ID } from "./tape.js";

const SIZES = [30_000, 300_000];

export default async function reduce(): Promise<Row[]> {
  const rows: Row[] = [];
  for (const count of SIZES) rows.push(await measure(count));
  return rows;
}

async function measure(count: number): Promise<Row> {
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
    { rounds: 7, warmUps: 2 },
  );
  return {
    work: `Parse and \`apply\` ${figure(count)} updates`,
    figures: `${duration(ours)}; \`JSON.parse\` alone ${duration(parse)}`,
    result: ours / parse,
    target: { atMost: 3 },
  };
}
