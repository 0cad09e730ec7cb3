import { textOf, type ContentBlock } from "#protocol";

/**
 * A message's images and audio show below its text, so the texts on either side of one would run
 * together. This starts the later one in a new paragraph.
 */
export class MediaGaps {
  /** What came last in each message that has text. */
  readonly #last = new Map<string, "text" | "media">();

  append(message: string, block: ContentBlock): ContentBlock {
    const last = this.#last.get(message);
    if (last && (block.type === "image" || block.type === "audio"))
      this.#last.set(message, "media");
    const text = textOf(block);
    if (!text) return block;
    this.#last.set(message, "text");
    return last === "media" ? { ...block, text: `\n\n${text}` } : block;
  }

  replace(message: string, blocks: ContentBlock[]): ContentBlock[] {
    this.#last.delete(message);
    return blocks.map((block) => this.append(message, block));
  }
}
