import { isTextBlock, storedFileId, textBlock, type ContentBlock } from "#protocol";
import type { Input, JournalEvent } from "../journal/events.js";
import type { Logger } from "../support/logger.js";
import type { Agent } from "./agent.js";

/** The media types that an agent takes. Finding out may start an external agent. */
export async function acceptsOf(
  agent: Agent | undefined,
  logger: Logger,
): Promise<readonly string[]> {
  const { accepts = [] } = agent ?? {};
  return typeof accepts === "function" ? accepts(logger) : accepts;
}

/** What an input carries beside its text. */
export function attachmentsOf({ content = [] }: Pick<Input, "content">): ContentBlock[] {
  return content.filter((block) => !isTextBlock(block));
}

/** A prompt as blocks: its text, if it has any, and then its files. */
export function contentOf(text: string, attachments: ContentBlock[]): ContentBlock[] {
  return text === "" && attachments.length > 0 ? attachments : [textBlock(text), ...attachments];
}

/** The blocks of an event that can be files. */
export function blocksIn(event: JournalEvent): ContentBlock[] {
  switch (event.type) {
    case "input_queued":
    case "input_taken":
    case "turn_started":
      return attachmentsOf(event.input);
    case "text_part":
      return event.attachments ?? [];
    case "memo_stored":
      return event.files ?? [];
    case "tool_call_requested":
    case "tool_call_revised":
    case "tool_call_completed":
      return (event.content ?? []).flatMap(
        (item) => (item.type === "content" && item.content) || [],
      );
    default:
      return [];
  }
}

export function storedFileIds(blocks: ContentBlock[]): string[] {
  return blocks.flatMap((block) => storedFileId(block) ?? []);
}
