import { joinText, listOf, type ContentBlock } from "#protocol";
import type { Echo } from "./wire.js";

/**
 * Matches one session's user messages with the prompts that this client sent. The agent names a
 * message in its response, which can come after the message, or be lost with the socket. Until
 * then the text tells, and the response has the last word.
 */
export class PromptIds {
  /** By the agent's message id. */
  readonly commandIds: Map<string, string> = new Map();
  /** The other way round. */
  readonly #messageIds = new Map<string, string>();
  /** On any socket, so that a replay of an earlier message with the same text is no match. */
  readonly #echoed = new Set<string>();
  /** The texts that wait for a match, by command id. */
  readonly #unmatched = new Map<string, string>();

  messageIdOf(commandId: string): string | undefined {
    return this.#messageIds.get(commandId);
  }

  wasEchoed(messageId: string): boolean {
    return this.#echoed.has(messageId);
  }

  sent(commandId: string, prompt: ContentBlock[]): void {
    if (!this.#messageIds.has(commandId)) this.#unmatched.set(commandId, joinText(prompt, ""));
  }

  hear({ messageId, content }: Echo): void {
    const blocks = listOf([content].flat());
    if (blocks.length === 0 || this.#echoed.has(messageId)) return;
    this.#echoed.add(messageId);
    if (this.commandIds.has(messageId)) return;
    const echo = joinText(blocks, "");
    // The newest first: an older one may have been cut off and then taken back.
    const [commandId] = [...this.#unmatched].findLast(([, text]) => resembles(echo, text)) ?? [];
    if (commandId !== undefined) this.#match(commandId, messageId);
  }

  /** Returns true if a message has been shown under a wrong id. */
  accepted(commandId: string, messageId: string): boolean {
    const guessed = this.#messageIds.get(commandId);
    if (guessed === messageId) return false;
    if (guessed !== undefined) this.commandIds.delete(guessed);
    this.#match(commandId, messageId);
    return guessed !== undefined || this.#echoed.has(messageId);
  }

  refused(commandId: string): void {
    this.#unmatched.delete(commandId);
  }

  #match(commandId: string, messageId: string): void {
    const mistaken = this.commandIds.get(messageId);
    if (mistaken !== undefined) this.#messageIds.delete(mistaken);
    this.#unmatched.delete(commandId);
    this.#messageIds.set(commandId, messageId);
    this.commandIds.set(messageId, commandId);
  }
}

/** An agent may echo a prompt in chunks, or with words of its own around it. */
function resembles(echo: string, text: string): boolean {
  return echo && text ? text.startsWith(echo) || echo.includes(text) : echo === text;
}
