import type { ToolResult } from "./script.js";

/**
 * Stops a script that takes `allowed` for "the tool ran". If it reads `allowed` on a call that did
 * not succeed, and reads neither `outcome` nor `error`, the next thing that it does throws.
 */
export class UncheckedCalls {
  readonly #mistakes = new Map<ToolResult, string>();

  watch(name: string, call: ToolResult): ToolResult {
    if (!call.allowed || call.outcome === "succeeded") return call;
    const mistake = `The script went on as if ${name} had succeeded, but its outcome is "${call.outcome}". Check call.outcome, not only call.allowed.`;
    let checked = false;
    return new Proxy(call, {
      get: (_, field: keyof ToolResult) => {
        checked ||= field === "outcome" || field === "error";
        if (checked) this.#mistakes.delete(call);
        else if (field === "allowed") this.#mistakes.set(call, mistake);
        return call[field];
      },
    });
  }

  throwIfAny(): void {
    const [mistake] = this.#mistakes.values();
    if (mistake) throw new Error(mistake);
  }
}
