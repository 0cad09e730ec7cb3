import { once } from "node:events";
import { MockLanguageModelV3 } from "ai/test";
import { createAcpStore } from "tantra-acp/react";
import { createTestServer } from "tantra-acp/server";
import { expect, onTestFinished, vi } from "vitest";

// This folder also runs against the packed package on `ai` 7, so it imports only public names.

export const IS_SEVEN = "isStepCount" in (await import("ai"));

export const eventually = (read) => expect.poll(read, { timeout: 10_000, interval: 10 });

export const text = (...deltas) => [
  { type: "text-start", id: "t" },
  ...deltas.map((delta) => ({ type: "text-delta", id: "t", delta })),
  { type: "text-end", id: "t" },
];

export const call = (toolCallId, toolName, input = {}, more = {}) => ({
  type: "tool-call",
  toolCallId,
  toolName,
  input: JSON.stringify(input),
  ...more,
});

export const finish = (unified) => ({
  type: "finish",
  finishReason: { unified, raw: unified },
  usage: { inputTokens: { total: 100 }, outputTokens: { total: 20 } },
});

/** In an answer, the model sends nothing more until its request is aborted. */
export const HANG = Symbol("hang");

/** A model that gives each answer in turn, and then the last again. A promise among the parts holds it. */
export function modelOf(...answers) {
  const model = new MockLanguageModelV3({
    async doStream({ abortSignal }) {
      const parts = (answers[model.doStreamCalls.length - 1] ?? answers.at(-1)).flat();
      const calls = parts.some(({ type }) => type === "tool-call");
      if (parts.at(-1).type !== "finish") parts.push(finish(calls ? "tool-calls" : "stop"));
      const stream = new ReadableStream({
        async pull(controller) {
          while (parts[0] instanceof Promise) await parts.shift();
          const part = parts.shift();
          if (part === HANG)
            await once(abortSignal, "abort").then(() => controller.error(abortSignal.reason));
          else if (part) controller.enqueue(part);
          else controller.close();
        },
      });
      return { stream };
    },
  });
  return model;
}

/** One of a model's requests, a line for each part. By default the last. */
export function promptOf(model, index = -1) {
  return model.doStreamCalls.at(index).prompt.flatMap(({ role, content }) =>
    (typeof content === "string" ? [{ text: content }] : content).map((part) => {
      if (part.type === "tool-call") return `call ${part.toolName} ${JSON.stringify(part.input)}`;
      if (part.type === "file") return `file ${part.filename} ${part.mediaType}`;
      if (part.type !== "tool-result")
        return `${part.type === "reasoning" ? part.type : role} ${part.text}`;
      const { type, value = part.output.reason } = part.output;
      return `${type} ${typeof value === "string" ? value : JSON.stringify(value)}`;
    }),
  );
}

/** An agent behind the real server, as a page's store sees it. */
export async function chatWith(agent, options = {}) {
  const logger = { warn: vi.fn(), error: vi.fn() };
  const acp = await createTestServer({ scenario: agent, logger, ...options });
  const timing = { reconnectBaseMs: 1, reconnectCapMs: 4, reconnectStableMs: 0 };
  const { webSocketFactory } = acp;
  const store = createAcpStore({ url: "ws://test/acp", webSocketFactory, timing, storage: false });
  const close = () => (store.close(), acp.close());
  onTestFinished(close);
  const now = () => store.getState().sessions.get(chat.id);
  const until = (expected) => eventually(now).toMatchObject(expected);
  const ofKind = (kind) => now().entries.filter((entry) => entry.kind === kind);

  let sent = 0;
  const chat = {
    acp,
    store,
    logger,
    now,
    until,
    ofKind,
    close,
    said: () => ofKind("agent").map((entry) => entry.text),
    notices: () => now().notices.map(({ message }) => message),
    async open(id) {
      store.retain(id);
      Object.assign(chat, { id, session: store.session(id) });
      await until({ phase: "live" });
    },
    begin(...prompt) {
      sent++;
      void chat.session.send(...prompt);
    },
    ended: () => eventually(() => ofKind("user").length === sent && !now().running).toBe(true),
    async say(...prompt) {
      chat.begin(...prompt);
      await chat.ended();
    },
    /** Replaces the last prompt, and goes on in the fork. */
    async edit(prompt) {
      const key = now().entryKeys[now().entries.findLastIndex(({ kind }) => kind === "user")];
      await chat.open(await chat.session.edit(key, prompt));
    },
    async answer(title, value) {
      await until({ ask: { title, status: "answerable" } });
      const { askId, respond } = now().ask;
      respond(value);
      await eventually(() => now().ask?.askId).not.toBe(askId);
    },
    async restart() {
      await acp.refuseConnections();
      await acp.restart();
      await eventually(() => store.getState().connection.status).not.toBe("open");
      await acp.acceptConnections();
      store.retry();
      await eventually(() => store.getState().connection.status).toBe("open");
    },
  };
  await chat.open(await store.list.create());
  return chat;
}
