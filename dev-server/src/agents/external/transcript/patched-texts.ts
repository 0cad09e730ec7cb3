import type * as acp from "@agentclientprotocol/sdk";
import { MAX_OUTPUT_CHARACTERS } from "../../../runtime/limits.js";

/** Texts that an agent builds by id, from chunks and replacements. Past a limit, they stop growing. */
export class PatchedTexts {
  readonly #texts = new Map<string, string>();
  #characters = 0;

  get(id: string): string {
    return this.#texts.get(id) ?? "";
  }

  append(id: string, block: acp.ContentBlock): void {
    this.#extend(id, this.get(id), [block]);
  }

  /** Nothing leaves it as it is, and null clears it. */
  patch(id: string, blocks: acp.ContentBlock[] | null | undefined): void {
    if (blocks !== undefined) this.#extend(id, "", blocks ?? []);
  }

  #extend(id: string, start: string, blocks: acp.ContentBlock[]): void {
    const more = blocks.map((block) => textOf(block) ?? `[${block.type}]`).join("");
    this.#characters += id.length + more.length;
    if (this.#characters <= MAX_OUTPUT_CHARACTERS) this.#texts.set(id, start + more);
  }
}

export function textOf(block: acp.ContentBlock): string | undefined {
  if (block.type === "text") return block.text;
  return block.type === "resource" && "text" in block.resource ? block.resource.text : undefined;
}
