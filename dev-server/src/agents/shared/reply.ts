import type { AgentOutput, Message } from "../../runtime/index.js";

/** What an agent says in one run: its messages, without thoughts and tool calls. */
export class Reply {
  readonly #messages: string[] = [];
  #open = false;

  get text(): string {
    return this.#messages.join("\n\n").trim();
  }

  note(output: AgentOutput): void {
    if (output.type === "text_delta") {
      this.#messages.push((this.#open ? this.#messages.pop() : "") + output.text);
      this.#open = true;
    } else if (
      ["reasoning_delta", "tool_call_requested", "sample_completed"].includes(output.type)
    ) {
      this.#open = false;
    }
  }
}

/** Agents comment as they work, so a child's result is only the last thing that it said. */
export function lastReplyIn(messages: Message[]): string {
  const texts = messages.map((message) => (message.role === "assistant" ? message.text : ""));
  return texts.findLast((text) => text.trim() !== "") ?? "";
}
