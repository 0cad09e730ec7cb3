import { joinText, listOf, type ContentBlock, type SessionUpdate } from "#protocol";

interface Unanswered {
  commandId: string;
  text: string;
}

/**
 * Matches one session's user messages with the prompts that this client sent. The agent names a
 * message in its response, which can come after the message, or be lost with the socket. Until
 * then the text tells, and the response has the last word.
 */
export class PromptIds {
  /** By the agent's message id. */
  readonly commandIds: Map<string, string> = new Map();
  /** On any socket, so that a replay of an earlier message with the same text is no match. */
  readonly #seen = new Set<string>();
  #unanswered: Unanswered[] = [];

  sent(commandId: string, prompt: ContentBlock[]): void {
    if (this.#unanswered.some((each) => each.commandId === commandId)) return;
    this.#unanswered.push({ commandId, text: joinText(prompt, "") });
  }

  hear(update: SessionUpdate<"user_message" | "user_message_chunk">): void {
    const { messageId } = update;
    const blocks = listOf([update.content].flat());
    if (blocks.length === 0 || this.#seen.has(messageId)) return;
    this.#seen.add(messageId);
    if (this.commandIds.has(messageId)) return;
    const echo = joinText(blocks, "");
    const prompt = this.#unanswered.find(
      ({ commandId, text }) => resembles(echo, text) && !this.#messageIdOf(commandId),
    );
    if (prompt) this.commandIds.set(messageId, prompt.commandId);
  }

  /** No `messageId` is a refusal. Returns true if a message has been shown under a wrong id. */
  answered(commandId: string, messageId: string | undefined): boolean {
    this.#unanswered = this.#unanswered.filter((each) => each.commandId !== commandId);
    const guessed = this.#messageIdOf(commandId);
    if (guessed === messageId) return false;
    if (guessed !== undefined) this.commandIds.delete(guessed);
    if (messageId !== undefined) this.commandIds.set(messageId, commandId);
    return guessed !== undefined || this.#seen.has(messageId!);
  }

  #messageIdOf(commandId: string): string | undefined {
    return [...this.commandIds].findLast(([, id]) => id === commandId)?.[0];
  }
}

/** An agent may echo a prompt in chunks, or with words of its own around it. */
function resembles(echo: string, text: string): boolean {
  return echo && text ? text.startsWith(echo) || echo.includes(text) : echo === text;
}
