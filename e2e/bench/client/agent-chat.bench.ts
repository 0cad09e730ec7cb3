import { compare, duration, figure, median, type Row } from "../harness/index.js";
import { withChromium } from "./browser/browser.js";
import { Notes, SECONDS, startChatServer } from "./browser/chat-stream.js";

export default async function agentChat(): Promise<Row[]> {
  const side = await startChatServer();
  const seen = { long: new Notes(), short: new Notes() };
  const time = await withChromium((open) =>
    compare(
      { long: side(10_000, seen.long, open), short: side(10, seen.short, open) },
      { rounds: 3, warmUps: 0 },
    ),
  );
  const [longFps, shortFps] = [median(seen.long.fps), median(seen.short.fps)];
  const work = "`AgentChat` at 10,000 entries, against 10";
  return [
    {
      work: `${work}: main-thread time`,
      figures: `${duration(time.long / SECONDS)} a second; at 10 ${duration(time.short / SECONDS)}. Opening all of it takes ${duration(median(seen.long.opening))}`,
      result: time.long / time.short,
      target: { atMost: 1.5 },
    },
    {
      work: `${work}: frames`,
      figures: `${figure(longFps)} a second; at 10 ${figure(shortFps)}`,
      result: (longFps / shortFps) * 100,
      unit: "%",
      target: { atLeast: 95 },
    },
  ];
}
