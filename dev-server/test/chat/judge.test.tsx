/** The SDK's real `useChat` plays each word of the demo, and must end with what our transcript has. */
import { useChat } from "@ai-sdk/react";
import { act, renderHook, waitFor } from "@testing-library/react";
import { validateUIMessages } from "ai";
import { fileOf, outcomeOf } from "tantra-acp/client";
import { AcpProvider, useAcpStore } from "tantra-acp/react";
import { demo } from "tantra-acp/server";
import { acpChatTransport, chatHistory, useChatHistory } from "tantra-acp/use-chat";
import { describe, expect, test } from "vitest";
import { approve, callsOf, sendAutomaticallyWhen, serverOf, storeOn, textOf } from "./page.js";
import { transportTo, WAYS } from "./page.js";

const PROMPTS = [
  ...demo.commands.map(({ name }) => name).filter((word) => word !== "slow"),
  "@coder hello",
  "no such word",
];
const OUTPUTS = {
  choice: "large",
  free_text: "Ada",
  form: { admin: "ada@example.com", region: "eu", port: 443 },
  link: true,
};
const STATES = { succeeded: "output-available", denied: "output-denied" };

/** What a reader sees in a transcript, in order. */
async function seenInEntries(acp, store, sessionId) {
  const seen = [];
  for (const entry of store.getState().sessions.get(sessionId).entries) {
    if (entry.kind === "user") seen.push(["user", entry.content[0].text]);
    if (entry.kind === "message") seen.push(["data-agentMessage", entry.text]);
    if (entry.kind === "thought") seen.push(["reasoning", entry.text]);
    if (entry.kind === "agent" && entry.text) seen.push(["text", entry.text]);
    if (entry.kind === "tool")
      seen.push([
        `tool-${entry.name}`,
        STATES[outcomeOf(entry)],
        entry.rawInput ?? {},
        entry.rawOutput,
      ]);
    if (entry.part) seen.push([`data-${entry.part.name}`, entry.part.data]);
    for (const { url, title } of entry.sources ?? []) seen.push(["source-url", url, title]);
    const blocks =
      entry.kind === "tool" ? entry.content?.map(({ content }) => content) : entry.files;
    for (const block of (blocks ?? []).filter((one) => one && fileOf(one))) {
      const bytes = await acp.runtime.files.read({ id: sessionId, rootId: sessionId }, block);
      const url = `data:${fileOf(block).mimeType};base64,${Buffer.from(bytes).toString("base64")}`;
      seen.push(["file", url]);
    }
  }
  return seen;
}

function seenInMessages(messages) {
  const seenIn = (part) => {
    const { type } = part;
    if (type === "step-start" || type === "tool-askUser") return [];
    if (part.toolCallId)
      return [[type, part.state, part.input, part.output?.[0]?.type ? undefined : part.output]];
    if (type === "source-url") return [[type, part.url, part.title]];
    if (type === "data-agentMessage") return [[type, part.data.text]];
    return [[type, part.text ?? part.url ?? part.data]];
  };
  return messages.flatMap((message) =>
    message.role === "user" ? [["user", textOf(message)]] : message.parts.flatMap(seenIn),
  );
}

/** Allows each approval and answers each tool in the page, until the reply is over. */
async function playUser(result, finishes) {
  for (;;) {
    const { messages, addToolApprovalResponse, addToolOutput } = result.current;
    const waits = callsOf(messages.at(-1)).filter(({ state }) => !state.startsWith("output"));
    if (waits.length === 0) return;
    const count = finishes.length;
    for (const { type, approval, input, toolCallId } of waits) {
      const output = type === "tool-askUser" ? OUTPUTS[input.kind] : "800 by 600";
      await act(() =>
        approval
          ? addToolApprovalResponse({ id: approval.id, approved: true })
          : addToolOutput({ toolCallId, output }),
      );
    }
    await waitFor(
      () => expect([finishes.length, result.current.status]).toEqual([count + 1, "ready"]),
      { interval: 5, timeout: 10_000 },
    );
  }
}

async function playManager({ runtime }) {
  await expect.poll(() => runtime.asks()).toHaveLength(1);
  const [{ askId }] = await runtime.asks();
  await runtime.answerAsk(askId, { allow: true });
}

describe.each(WAYS)("over the %s", (way) => {
  test.each(PROMPTS)("%s", async (text) => {
    const acp = await serverOf();
    const transport = transportTo(acp, way);
    const finishes = [];
    const onFinish = (event) => finishes.push(event);
    const { result } = renderHook(() =>
      useChat({ id: "chat-1", transport, sendAutomaticallyWhen, onFinish }),
    );
    await act(() =>
      Promise.all([result.current.sendMessage({ text }), text === "manager" && playManager(acp)]),
    );
    if (text === "several") expect(callsOf(result.current.messages[1])).toHaveLength(3);
    await playUser(result, finishes);
    const { messages, error } = result.current;

    const [{ id }] = await acp.runtime.listRoots({ limit: 2 });
    const { headers } = await acp.runtime.readTree(id);
    expect(headers.filter(({ status }) => status !== "idle")).toEqual([]);
    const store = storeOn(acp);
    store.retain(id);
    await expect.poll(() => store.getState().sessions.get(id)?.phase).toBe("live");
    const seen = await seenInEntries(acp, store, id);
    expect(seen.length).toBeGreaterThan(1);
    expect(seenInMessages(messages)).toEqual(seen);
    expect(messages.map(({ role }) => role)).toEqual(["user", "assistant"]);
    expect(error?.message).toBe(text === "fail" ? "The model provider is overloaded" : undefined);
    await validateUIMessages({ messages });

    const history = await chatHistory(store, "chat-1");
    expect(seenInMessages(history)).toEqual(seen);
    expect(history[1].id).toBe(messages[1].id);
    await validateUIMessages({ messages: history });
  });
});

describe("useChatHistory", () => {
  function openPage(acp, options = {}) {
    const store = storeOn(acp);
    return renderHook(
      ({ id }) => {
        const chat = useChat({
          id,
          transport: acpChatTransport(store),
          sendAutomaticallyWhen,
          ...options,
        });
        return { ...chat, lastMessage: chat.messages.at(-1), history: useChatHistory(chat, store) };
      },
      { initialProps: { id: "chat-1" }, reactStrictMode: true },
    );
  }

  test.each([false, true])(
    "a reload finds the history and the waiting approval (resume: %s)",
    async (resume) => {
      const acp = await serverOf();
      const first = openPage(acp, { resume });
      await waitFor(() => expect(first.result.current.history).toEqual({ loading: false }));
      expect(await acp.runtime.listRoots({ limit: 1 })).toEqual([]);
      await act(() => first.result.current.sendMessage({ text: "sources" }));
      await act(() => first.result.current.sendMessage({ text: "deploy" }));
      const seen = seenInMessages(first.result.current.messages);
      first.unmount();

      const { result } = openPage(acp, { resume });
      await waitFor(() =>
        expect([result.current.status, seenInMessages(result.current.messages)]).toEqual([
          "ready",
          seen,
        ]),
      );
      await act(() => approve(result.current));
      await waitFor(() =>
        expect(textOf(result.current.lastMessage)).toMatch(/ship it\.Deployed\.$/),
      );
      expect(result.current.messages).toHaveLength(4);
    },
  );

  test("the agent goes on when its user leaves for another chat, and Stop stops it", async () => {
    const acp = await serverOf();
    const { result, rerender } = openPage(acp);
    act(() => void result.current.sendMessage({ text: "slow" }));
    await waitFor(() => expect(textOf(result.current.lastMessage)).toContain("1 "));
    rerender({ id: "chat-2" });
    await waitFor(() => expect(result.current.history.loading).toBe(false));
    expect(result.current.messages).toEqual([]);

    rerender({ id: "chat-1" });
    await waitFor(() => expect(textOf(result.current.lastMessage)).toContain(": 1 2 3 "), {
      timeout: 10_000,
    });
    await act(() => result.current.stop());
    await expect
      .poll(async () => (await acp.runtime.listRoots({ limit: 1 }))[0].status)
      .toBe("idle");
  });

  test("the next user to sign in sees none of the messages", async () => {
    const acp = await serverOf();
    await acp.signIn("ann");
    const store = storeOn(acp);
    const wrapper = ({ children }) => <AcpProvider store={store}>{children}</AcpProvider>;
    const { result } = renderHook(
      () => {
        const own = useAcpStore();
        const chat = useChat({ id: "chat-1", transport: acpChatTransport(own) });
        useChatHistory(chat, own);
        return chat;
      },
      { wrapper },
    );
    await act(() => result.current.sendMessage({ text: "sources" }));
    expect(result.current.messages).toHaveLength(2);
    await act(() => acp.signIn("bob"));
    await waitFor(() => expect(result.current.messages).toEqual([]), { timeout: 10_000 });
  });
});
