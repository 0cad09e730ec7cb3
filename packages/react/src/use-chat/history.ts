import { readUIMessageStream, type UIMessage, type UIMessageChunk } from "ai";
import { TantraAcpError } from "tantra-acp/client";
import type { Snapshot } from "#engine";
import { fileOf, isTextBlock } from "#protocol";
import { internalsOf } from "../store/store.js";
import type { AcpStore } from "../store/types.js";
import { Chat } from "./chat.js";
import { filePartOf } from "./messages.js";
import { isRepeat } from "./repeats.js";
import { unsentName } from "./transport.js";

/**
 * A chat's stored messages, without a reply that is still going on: `resumeStream` brings that. It
 * first sends a message that an earlier page could not.
 *
 * @example
 * chat.setMessages(await chatHistory(store, chat.id));
 */
export async function chatHistory<Message extends UIMessage = UIMessage>(
  store: AcpStore,
  chatId: string,
  { signal }: { signal?: AbortSignal } = {},
): Promise<Message[]> {
  const chat = new Chat(store, chatId);
  signal?.addEventListener("abort", () => chat.close());
  try {
    await chat.open();
    await sendUnsent(chat, unsentName(chatId));
    return chat.session ? ((await messagesOf(chat)) as Message[]) : [];
  } finally {
    chat.close();
  }
}

/** A message that is refused for good is dropped, and the error tells its user why. */
async function sendUnsent(chat: Chat, name: string): Promise<void> {
  const { notes } = internalsOf(chat.store);
  if (!notes.get(name)) return;
  try {
    await chat.send({ ...JSON.parse(notes.get(name)), isRepeat });
    notes.set(name, "");
  } catch (error) {
    if (!(error instanceof TantraAcpError && error.retryable)) notes.set(name, "");
    throw error;
  }
}

async function messagesOf(chat: Chat): Promise<UIMessage[]> {
  const { session, store } = chat;
  await chat.until(() => {
    const { unfinishedId } = chat;
    return session.isCaughtUp && (!unfinishedId || session.feed.hasPrompt(unfinishedId));
  });
  const { unfinishedId } = chat;
  const snapshot = chat.snapshot();
  const prompts = snapshot.state.entries.filter((entry) => entry.kind === "user");
  const messages = await replyMessages(chat, snapshot, "");
  for (const { id, content } of prompts) {
    const parts = content
      .filter((block) => isTextBlock(block) || fileOf(block))
      .map(async (block) =>
        isTextBlock(block)
          ? { type: block.type, text: block.text }
          : filePartOf(store.files, session.id, block),
      );
    messages.push({ id, role: "user", parts: await Promise.all(parts) });
    if (id !== unfinishedId) messages.push(...(await replyMessages(chat, snapshot, id)));
  }
  return messages;
}

/** The SDK folds the same chunks that it was streamed. A reply with no parts is no message. */
async function replyMessages(
  chat: Chat,
  snapshot: Snapshot,
  promptId: string,
): Promise<UIMessage[]> {
  const reply = chat.replyTo(promptId);
  const chunks = await Promise.all(
    [...reply.read(snapshot, []), ...reply.finish()].map(async (chunk) => chunk),
  );
  const stream = new ReadableStream<UIMessageChunk>({
    start(controller) {
      for (const chunk of chunks) controller.enqueue(chunk);
      controller.close();
    },
  });
  let message: UIMessage | undefined;
  for await (message of readUIMessageStream({ stream }));
  // No chunk of version 6 tells how an approval was answered.
  for (const part of message?.parts ?? []) {
    if ("toolCallId" in part && part.approval)
      Object.assign(part.approval, reply.calls.get(part.toolCallId)!.approval);
  }
  return message?.parts.length ? [{ ...message, id: chat.replyIdOf(promptId) }] : [];
}
