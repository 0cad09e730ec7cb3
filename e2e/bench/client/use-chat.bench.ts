import { deepStrictEqual } from "node:assert";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { createUIMessageStream, pipeUIMessageStreamToResponse } from "ai";
import type { Row } from "../harness/index.js";
import { withChromium } from "./browser/browser.js";
import { describe, ENTRY, LAST_ENTRY, startChatServer, stream } from "./browser/chat.js";
import type { Chat, Reply } from "./browser/chat.js";

const CASES = [
  { name: "10 messages", entries: 10 },
  { name: "1,000 messages", entries: 1000 },
  // The value in the AI SDK's guide.
  { name: "1,000 messages, both rendering every 50 ms", entries: 1000, throttle: 50 },
];
/** Plain text costs the same all through a section, so two seconds of it are enough. */
const LENGTH = 400;
const CORS = { "access-control-allow-origin": "*", "access-control-allow-headers": "*" };

/** The AI SDK's own route, with the same histories as `startChatServer`. */
async function startRoute(): Promise<(entries: number) => Chat> {
  const server = createServer((request, response) => {
    request.resume();
    if (request.method === "OPTIONS") return void response.writeHead(204, CORS).end();
    const chunks = createUIMessageStream({
      execute: ({ writer }) =>
        new Promise((end) => {
          const say = (delta: string): void => writer.write({ type: "text-delta", id: "0", delta });
          writer.write({ type: "text-start", id: "0" });
          server.emit("reply", { say, end } satisfies Reply);
        }),
    });
    void pipeUIMessageStreamToResponse({ response, stream: chunks, headers: CORS });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  return (entries) => {
    const texts = [String(entries), ...Array<string>(entries - 2).fill(ENTRY), LAST_ENTRY];
    const messages = texts.map((text, at) => ({
      id: String(at),
      role: at === 0 ? "user" : "assistant",
      parts: [{ type: "text", text }],
    }));
    return {
      props: { url, messages },
      reply: async (page) =>
        (await Promise.all([once(server, "reply"), page.click("button")]))[0][0],
    };
  };
}

export default async function againstUseChat(): Promise<Row[]> {
  const [ourChatOf, theirChatOf] = [await startChatServer(), await startRoute()];
  return withChromium(async (open) => {
    const rows: Row[] = [];
    for (const { name, entries, throttle } of CASES) {
      const options = { shown: "p", length: LENGTH, throttle };
      const ours = await stream(await open("hooks"), await ourChatOf(entries), options);
      const peer = await stream(await open("use-chat"), theirChatOf(entries), options);
      deepStrictEqual(ours.output, peer.output);
      rows.push({
        work: `\`useSession\` at 50 chunks a second: times cheaper than \`useChat\`, in the same list (${name})`,
        figures: `${describe(ours)}; \`useChat\` ${describe(peer)}`,
        result: peer.cost / ours.cost,
      });
    }
    return rows;
  });
}
