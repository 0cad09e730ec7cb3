import { deepStrictEqual } from "node:assert";
import type { Row } from "../harness/index.js";
import { withChromium } from "./browser/browser.js";
import { describe, startChatServer, stream } from "./browser/chat.js";

export default async function agentChat(): Promise<Row[]> {
  const chatOf = await startChatServer();
  return withChromium(async (open) => {
    const long = await stream(await open(), await chatOf(10_000));
    const short = await stream(await open(), await chatOf(10));
    deepStrictEqual(long.output, short.output);
    return [
      {
        work: "`AgentChat` at 50 chunks a second with 10,000 entries, against 10",
        figures: `${describe(long)}; with 10, ${describe(short)}`,
        result: long.cost / short.cost,
        target: { atMost: 1.5 },
      },
    ];
  });
}
