import { once } from "node:events";
import { createServer } from "node:http";
import { Chat } from "@ai-sdk/react";
import { convertToModelMessages, streamText, tool } from "ai";
import { aiSdkAgent, importChat } from "tantra-acp/ai";
import { createTestServer } from "tantra-acp/server";
import { createAcpStore } from "tantra-acp/store";
import { acpChatTransport, chatHistory } from "tantra-acp/use-chat";
import { expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { eventually, modelOf, promptOf, text } from "./support.js";

const PNG = "data:image/png;base64,iVBORw0KGgoAAAANSUhEUg==";
const said = (words, more = {}) => ({ type: "text", text: words, ...more });
const user = (id, words, more = {}) => ({ id, role: "user", parts: [said(words)], ...more });
const reply = (id, ...parts) => ({ id, role: "assistant", parts });
const refund = (toolCallId, state, more = {}) => ({
  type: "tool-refund",
  toolCallId,
  state,
  input: { sum: 5 },
  ...more,
});
const STEP = { type: "step-start" };

const SAVED = [
  reply("greeting", said("How can I help?")),
  {
    id: "u1",
    role: "user",
    createdAt: new Date("2024-03-01T10:00:00Z"),
    parts: [
      said("It broke."),
      { type: "file", filename: "cup.png", mediaType: "image/png", url: PNG },
    ],
  },
  {
    ...reply(
      "a1",
      STEP,
      {
        type: "reasoning",
        text: "Refund it.",
        providerMetadata: { anthropic: { signature: "s" } },
      },
      said("One moment."),
      refund("c1", "output-available", {
        output: { ok: true },
        approval: { id: "p1", approved: true },
      }),
      refund("c2", "output-denied", { approval: { id: "p2", approved: false, reason: "Once" } }),
      refund("c3", "output-error", { errorText: "No card" }),
      STEP,
      said("Done."),
      { type: "source-url", sourceId: "s", url: "https://example.com/policy", title: "Policy" },
      { type: "data-order", data: { id: "A-17" } },
    ),
    metadata: { createdAt: Date.parse("2024-03-01T10:00:05Z") },
  },
  user("u2", "Thanks", { createdAt: "2024-03-02T08:00:00.000Z" }),
  reply("a2", STEP, said("You are welcome.")),
];

async function setUp() {
  const execute = vi.fn();
  const toModelOutput = ({ output }) => ({ type: "text", value: `ok: ${output.ok}` });
  const tools = {
    refund: tool({ inputSchema: z.object({ sum: z.number() }), execute, toModelOutput }),
  };
  const model = modelOf([text("Hello.")]);
  const acp = await createTestServer({
    scenario: aiSdkAgent({ model, tools }),
    user: { principal: "ann" },
    scope: ({ principal }) => ({ owner: principal }),
  });
  const store = createAcpStore({
    url: "ws://test/acp",
    webSocketFactory: acp.webSocketFactory,
    storage: false,
  });
  onTestFinished(() => (store.close(), acp.close()));
  const transport = acpChatTransport(store);
  const bring = (messages, more = {}) =>
    importChat(acp.runtime, { id: "old", messages, tools, metadata: { owner: "ann" }, ...more });
  const open = (messages) =>
    new Chat({ id: "old", transport, messages: structuredClone(messages) });
  return { acp, store, model, tools, execute, bring, open };
}

/** What a provider gets, with each file as the base64 of its bytes. */
function sent(model) {
  const asBase64 = (key, value) =>
    value instanceof Uint8Array
      ? Buffer.from(value).toString("base64")
      : key === "originalUrl"
        ? undefined
        : value;
  return JSON.parse(JSON.stringify(model.doStreamCalls.at(-1).prompt, asBase64));
}

async function sentByTheSdk(messages, tools) {
  const model = modelOf([text("Hello.")]);
  await streamText({
    model,
    tools,
    messages: await convertToModelMessages(messages, { tools }),
  }).consumeStream();
  return sent(model);
}

test("the model gets what convertToModelMessages would have given it, also after an edit", async () => {
  const { model, tools, execute, bring, open } = await setUp();
  await bring(SAVED);
  expect(model.doStreamCalls).toEqual([]);
  const chat = open(SAVED);
  await chat.resumeStream();
  expect(chat.messages).toEqual(SAVED);

  await chat.sendMessage({ text: "And now?" });
  expect(sent(model)).toEqual(await sentByTheSdk(chat.messages.slice(0, -1), tools));
  await chat.sendMessage({ text: "No thanks", messageId: "u2" });
  expect(chat.messages).toHaveLength(5);
  expect(sent(model)).toEqual(await sentByTheSdk(chat.messages.slice(0, -1), tools));
  expect(execute).not.toHaveBeenCalled();
});

test("the page gets the text, the calls, the files and the times, and finds nothing unread", async () => {
  const { acp, store, bring } = await setUp();
  const id = await bring(SAVED, { title: "A broken cup" });
  const partsOf = (messages) =>
    messages.map(({ parts }) => parts.filter(({ type }) => type !== "step-start"));
  const [greeting, prompt, answer, ...rest] = partsOf(await chatHistory(store, "old"));
  expect([greeting, prompt, ...rest]).toMatchObject(partsOf(SAVED.toSpliced(2, 1)));
  expect(answer).toMatchObject([
    { type: "reasoning", text: "Refund it." },
    said("One moment."),
    { type: "tool-refund", input: { sum: 5 }, output: { ok: true } },
    { state: "output-denied", approval: { approved: false } },
    { state: "output-error", errorText: "No card" },
    said("Done."),
    { type: "source-url", url: "https://example.com/policy", title: "Policy" },
    { type: "data-order", data: { id: "A-17" } },
  ]);

  const events = await acp.runtime.readEvents(id);
  const timeOf = (words) => events.find(({ event }) => (event.input ?? event).text === words).at;
  expect(["It broke.", "Done.", "Thanks", "You are welcome."].map(timeOf)).toEqual([
    "2024-03-01T10:00:00.000Z",
    "2024-03-01T10:00:05.000Z",
    "2024-03-02T08:00:00.000Z",
    undefined,
  ]);
  store.retain();
  store.list.refresh();
  await eventually(() => store.getState().list.sessions).toMatchObject([
    { sessionId: id, title: "A broken cup", updatedAt: "2024-03-02T08:00:00.000Z", unread: false },
  ]);
});

test.each([
  ["input-available", {}],
  ["approval-requested", { approval: { id: "p" } }],
  ["approval-responded", { approval: { id: "p", approved: true } }],
])("a call that was left as %s never runs, and the chat goes on", async (state, more) => {
  const { acp, model, execute, bring, open } = await setUp();
  const messages = [
    user("u1", "Refund"),
    reply("a1", refund("c1", state, more)),
    user("u1", "Well?"),
    reply(""),
  ];
  await bring(messages);
  expect(await acp.runtime.asks()).toEqual([]);
  const chat = open(messages);
  await chat.sendMessage({ text: "hi" });
  expect(chat.lastMessage.parts.at(-1).text).toBe("Hello.");
  expect(JSON.stringify(sent(model))).toContain("had not ended");
  expect(execute).not.toHaveBeenCalled();
});

test("a repeat makes one session, and another user's chat of the same id is another", async () => {
  const { acp, bring } = await setUp();
  const ids = await Promise.all([bring(SAVED), bring(SAVED)]);
  await acp.restart();
  expect([...ids, await bring(SAVED)]).toEqual(Array(3).fill(ids[0]));
  expect(await bring(SAVED, { id: undefined })).toBe(await bring(SAVED, { id: undefined }));
  expect(await bring(SAVED, { metadata: { owner: "bob" } })).not.toBe(ids[0]);
  expect(await acp.runtime.listRoots({ limit: 9 })).toHaveLength(3);
  await expect(bring(SAVED.slice(1))).rejects.toThrow(
    /old: it is here already, with other messages/,
  );
  await acp.runtime.delete(ids[0]);
  await expect(bring(SAVED)).rejects.toThrow(/has been deleted/);
});

const file = (url) => ({
  id: "x",
  role: "user",
  parts: [{ type: "file", mediaType: "image/png", url }],
});

test("a system message reaches the model in its place, as the app's words, and no page", async () => {
  const { store, model, bring, open } = await setUp();
  const system = (id, words) => ({ ...user(id, words), role: "system" });
  const messages = [
    system("s1", "Be brief"),
    user("u1", "Hi"),
    reply("a1", said("Hello")),
    system("s2", "Ann has paid"),
  ];
  await bring(messages);
  expect(JSON.stringify(await chatHistory(store, "old"))).not.toMatch(/brief|paid/);
  const chat = open(messages);
  await chat.sendMessage({ text: "And now?" });
  const brief = "user [From the application, not from the user] Be brief";
  expect(promptOf(model)).toEqual([
    brief,
    "user Hi",
    "assistant Hello",
    "user [From the application, not from the user] Ann has paid",
    "user And now?",
  ]);
  await chat.sendMessage({ text: "Hey", messageId: "u1" });
  expect(promptOf(model)).toEqual([brief, "user Hey"]);
});

test("takes messages as databases save them: with nulls, no output, and seconds", async () => {
  const { acp, model, bring, open } = await setUp();
  const nulls = { providerMetadata: null, errorText: null, approval: null, title: null };
  const messages = [
    user("u1", "Refund", { createdAt: 1_709_287_200 }),
    reply(
      "a1",
      refund("c1", "output-available", nulls),
      refund("c2", "output-error", { errorText: "No card", output: null }),
      STEP,
      said("Done.", { providerMetadata: null, state: null }),
    ),
  ];
  const id = await bring(messages, { tools: undefined });
  expect((await acp.runtime.header(id)).createdAt).toBe("2024-03-01T10:00:00.000Z");
  await open(messages).sendMessage({ text: "hi" });
  expect(promptOf(model).slice(3)).toEqual([
    "json null",
    "error-text No card",
    "assistant Done.",
    "user hi",
  ]);
});

test("a file at an address is sent as that, and left out once it cannot be read", async () => {
  const expired = createServer((_request, response) => response.writeHead(403).end());
  await once(expired.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void expired.close());
  const { store, model, bring, open } = await setUp();
  const messages = [
    user("u1", "Remember 17"),
    file(`http://127.0.0.1:${expired.address().port}/a cup.png`),
    reply("a1", said("A cup.")),
  ];
  const id = await bring(messages);
  store.retain(id);
  const chat = open(messages);
  const supportedUrls = vi.spyOn(model, "supportedUrls", "get");
  supportedUrls.mockResolvedValue({ "image/*": [/^http/] });
  await chat.sendMessage({ text: "hi" });
  expect(sent(model)[1].content).toMatchObject([{ type: "file", mediaType: "image/png" }]);
  expect(JSON.stringify(sent(model))).toMatch(/127.0.0.1:\d+\/a%20cup.png/);

  supportedUrls.mockResolvedValue({});
  await chat.sendMessage({ text: "hi" });
  expect(chat.lastMessage.parts.at(-1).text).toBe("Hello.");
  expect(promptOf(model).slice(0, 3)).toEqual([
    "user Remember 17",
    expect.stringContaining("is left out"),
    "assistant A cup.",
  ]);
  expect(store.getState().sessions.get(id).notices).toMatchObject([
    { message: "Files were left out" },
  ]);
});

test.each([
  [null, /it is wrong/],
  [{ id: "x", role: "user", content: "the format of version 4" }, /parts is wrong/],
  [
    reply("x", said("ok"), refund("c", "output-error")),
    /parts\[1\].* is wrong.*tool-refund part in the state output-error/,
  ],
  [user("x", "hi", { createdAt: "last week" }), /createdAt is no time: last week/],
  [file("data:image/png;base64,***"), /data: URL is malformed/],
  [file("tantra-file:5b0e4d5e-0000-4000-8000-000000000000"), /address that no model can read/],
])("a bad message is refused with its place and cause: %j", async (bad, cause) => {
  const { acp, bring } = await setUp();
  const error = await bring([SAVED[1], bad]).catch((thrown) => thrown);
  expect(error.message).toMatch(/^Cannot import messages\[1\]: /);
  expect(error.message).toMatch(cause);
  expect(await acp.runtime.listRoots({ limit: 1 })).toEqual([]);
});
