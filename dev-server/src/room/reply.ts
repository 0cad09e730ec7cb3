import type { AgentOutput } from "../runtime/index.js";

/** What an agent says in one run: its messages, without thoughts and tool calls. */
export class Reply {
  readonly #messages: string[] = [];
  #open = false;

  get text(): string {
    return this.#messages.join("\n\n").trim();
  }

  /** Agents comment as they work, so a task's result is only the last thing that they said. */
  get last(): string {
    return this.#messages.findLast((message) => message.trim() !== "") ?? "";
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
