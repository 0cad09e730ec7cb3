import { compare, duration, figure, median, type Row } from "../harness/index.js";
import { withChromium } from "./browser/browser.js";
import { Notes, SECONDS, startChatServer } from "./browser/chat-stream.js";

const MESSAGES = 1000;

export default async function assistantUi(): Promise<Row[]> {
  const side = await startChatServer();
  const seen = { ours: new Notes(), peer: new Notes() };
  const time = await withChromium((open) =>
    compare(
      {
        ours: side(MESSAGES, seen.ours, open),
        peer: side(MESSAGES, seen.peer, () => open("assistant-ui")),
      },
      { rounds: 3, warmUps: 0 },
    ),
  );
  const describe = (name: keyof typeof seen): string =>
    `${duration(time[name] / SECONDS)} a second, at ${figure(median(seen[name].fps))} frames`;
  return [
    {
      work: "`AgentChat` at 1,000 messages and 500 chunks a second, against assistant-ui: main-thread time",
      figures: `${describe("ours")}; assistant-ui ${describe("peer")}`,
      result: time.peer / time.ours,
      target: { atLeast: 3 },
    },
  ];
}
