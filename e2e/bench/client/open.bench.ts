import { compare, duration, figure, type Row, type Side } from "../harness/index.js";
import { withChromium, type Open } from "./browser/browser.js";
import { LAST_ENTRY, startChatServer, type Chat } from "./browser/chat.js";

const [LONG, SHORT] = [10_000, 10];

function opening(chat: Chat, open: Open): Side {
  return async () => {
    const tab = await open();
    const target = [{ ...chat.props, history: "recent" }, LAST_ENTRY] as const;
    const cost = await tab.page.evaluate((args) => window.bench.openChat(...args), target);
    const output = await tab.page.locator(".acp-row .acp-markdown").last().innerText();
    await tab.close();
    return { cost, output };
  };
}

export default async function openRecent(): Promise<Row[]> {
  const chatOf = await startChatServer();
  const chats = { long: await chatOf(LONG), short: await chatOf(SHORT) };
  const { long, short } = await withChromium((open) =>
    compare({ long: opening(chats.long, open), short: opening(chats.short, open) }),
  );
  return [
    {
      work: `Open ${figure(LONG)} entries at the recent part, against ${SHORT}: time to the last entry in Chromium`,
      figures: `${duration(long)}; with ${SHORT}, ${duration(short)}`,
      result: long / short,
      target: { atMost: 1.5 },
    },
  ];
}
