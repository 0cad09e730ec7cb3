import { deepStrictEqual } from "node:assert";
import type { Row } from "../harness/index.js";
import { withChromium } from "./browser/browser.js";
import { describe, startChatServer, stream } from "./browser/chat.js";

const CASES = [
  { name: "1,000 messages, highlighted", entries: 1000, highlight: true },
  { name: "10 messages, not highlighted", entries: 10, highlight: false },
];

export default async function assistantUi(): Promise<Row[]> {
  const chatOf = await startChatServer();
  return withChromium(async (open) => {
    const rows: Row[] = [];
    for (const { name, entries, highlight } of CASES) {
      const ours = await stream(await open(), await chatOf(entries), { highlight });
      const peer = await stream(await open("assistant-ui"), await chatOf(entries), { highlight });
      deepStrictEqual(ours.output, peer.output);
      rows.push({
        work: `\`AgentChat\` at 50 chunks a second: times cheaper than assistant-ui (${name})`,
        figures: `${describe(ours)}; assistant-ui ${describe(peer)}`,
        result: peer.cost / ours.cost,
        target: { atLeast: 3 },
      });
    }
    return rows;
  });
}
