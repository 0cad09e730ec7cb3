import { Chat } from "@ai-sdk/react";
import { aiSdkAgent, importChat } from "tantra-acp/ai";
import { createAcpStore } from "tantra-acp/store";
import { acpChatTransport, chatHistory } from "tantra-acp/use-chat";
import { expect, onTestFinished, test } from "vitest";
import { InProcessServer } from "../../src/testing/test-server.js";
import { modelOf, promptOf, text } from "../ai-sdk/support.js";
import { AWKWARD, onEachStore } from "../journal/fixtures.js";

const PNG = "data:image/png;base64,iVBORw0KGgoAAAANSUhEUg==";
const said = (words) => ({ type: "text", text: words });
const cup = { type: "file", filename: "cup.png", mediaType: "image/png", url: PNG };
// Some providers give each answer's first call the same id.
const look = (n) => ({
  type: "tool-look",
  toolCallId: "call_0",
  state: "output-available",
  input: { n },
  output: `found ${n}`,
});
const SAVED = [1, 2, 3].flatMap((n) => [
  {
    id: `u${n}`,
    role: "user",
    createdAt: `2024-03-0${n}T10:00:00.000Z`,
    parts: n === 1 ? [said(AWKWARD), cup] : [said(`Prompt ${n}`)],
  },
  { id: `a${n}`, role: "assistant", parts: [look(n), { type: "step-start" }, said(`Reply ${n}`)] },
]);
const turn = (n) => [`call look {"n":${n}}`, `text found ${n}`, `assistant Reply ${n}`];

onEachStore("importChat", (newStore) => {
  test("an imported chat is made once, outlives a restart, and can be edited", async () => {
    const [model, heard] = [modelOf([text("Hello.")]), []];
    const onEvent = ({ type }) => void heard.push(type);
    const options = { scenario: aiSdkAgent({ model }), user: "ann", ownChats: true, onEvent };
    const acp = new InProcessServer(options, await newStore());
    const { webSocketFactory } = acp;
    const store = createAcpStore({ url: "ws://test/acp", webSocketFactory, storage: false });
    onTestFinished(() => (store.close(), acp.close()));
    const bring = async () =>
      importChat(await acp.ready(), { id: "old", messages: SAVED, metadata: { owner: "ann" } });
    const [id, twin] = await Promise.all([bring(), bring()]);
    await acp.restart();
    expect([twin, await bring()]).toEqual([id, id]);
    expect(await acp.runtime.listings({ limit: 9 })).toMatchObject([
      { root: { id, createdAt: SAVED[0].createdAt }, activeAt: SAVED[4].createdAt },
    ]);
    const prompts = (await acp.runtime.readEvents(id)).filter(
      ({ event }) => event.type === "turn_started",
    );
    expect(prompts.map(({ at }) => at)).toEqual(SAVED.flatMap(({ createdAt }) => createdAt ?? []));

    const messages = await chatHistory(store, "old");
    const partsOf = (all) =>
      all.map(({ parts }) => parts.filter(({ type }) => type !== "step-start"));
    expect(partsOf(messages)).toMatchObject(
      partsOf(SAVED).map((parts) => parts.map(({ toolCallId: _id, ...part }) => part)),
    );

    const chat = new Chat({ id: "old", transport: acpChatTransport(store), messages });
    await chat.sendMessage({ text: "And now?" });
    const first = [`user ${AWKWARD}`, "file cup.png image/png", ...turn(1)];
    const rest = ["user Prompt 2", ...turn(2), "user Prompt 3", ...turn(3)];
    expect(promptOf(model)).toEqual([...first, ...rest, "user And now?"]);
    await expect.poll(() => heard).toEqual(["turn_ended"]);
    await chat.sendMessage({ text: "Instead", messageId: messages[2].id });
    expect(promptOf(model)).toEqual([...first, "user Instead"]);
  });
});
