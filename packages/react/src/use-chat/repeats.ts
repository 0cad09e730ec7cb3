import type { UIMessage } from "ai";
import type { UserEntry } from "tantra-acp/client";
import { userKey } from "#engine";
import { entryOf } from "#entries";
import { fileOf, isTextBlock, promptIdOf, type ContentBlock } from "#protocol";
import type { Chat, ChatRequest } from "./chat.js";
import { blocksOf } from "./messages.js";
import { isSameJson } from "./reply.js";

/**
 * Whether the chat shows this message, edit or regeneration already. A regeneration that
 * names no reply counts as a repeat while the reply goes on, since apps use it to retry.
 */
export function isRepeat(
  chat: Chat,
  { trigger, messageId }: ChatRequest,
  message: UIMessage,
): boolean {
  const id = promptIdOf(message.id);
  if (id !== chat.lastPromptId) return false;
  if (trigger === "regenerate-message")
    return messageId?.endsWith(`:${id}`)
      ? messageId !== chat.replyIdOf(id)
      : chat.unfinishedId === id;
  const { content } = entryOf(chat.session.feed.view!, userKey(id)) as UserEntry;
  return isSameJson(gistOf(content), gistOf(blocksOf(message)));
}

function gistOf(blocks: ContentBlock[]): unknown {
  const text = blocks.filter(isTextBlock).map((block) => block.text);
  return [text.join("\n"), blocks.flatMap((block) => fileOf(block) ?? [])];
}
