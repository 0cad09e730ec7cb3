import { isTextBlock, type ContentBlock, type ResourceLink, type TextBlock } from "#protocol";
import type { Ask, AskAnswer, Verdict } from "./transcript/ask.js";

/** The blocks that ACP defines. Unlike `ContentBlock`, which is open, it narrows by `type`. */
export type KnownBlock =
  | TextBlock
  | { type: "image"; data: string; mimeType: string }
  | { type: "audio"; data: string; mimeType: string }
  | ResourceLink
  | {
      type: "resource";
      resource: { uri: string; mimeType?: string; text?: string; blob?: string };
    };

/**
 * Whether a block is of a kind that ACP defines, with the fields that this kind needs.
 *
 * @example
 * for (const block of entry.content.filter(isKnownBlock)) {
 *   if (block.type === "text") console.log(block.text.trim());
 * }
 */
export function isKnownBlock(block: ContentBlock): block is KnownBlock {
  const { data, mimeType, uri, name, resource } = Object(block);
  const strings = (...values: unknown[]): boolean => values.every((one) => typeof one === "string");
  if (block.type === "image" || block.type === "audio") return strings(data, mimeType);
  if (block.type === "resource_link") return strings(uri, name);
  return block.type === "resource" ? strings(resource?.uri) : isTextBlock(block);
}

/** An ask whose `respond` takes only what its `kind` accepts. */
export type NarrowAsk<Given> = Omit<Given, "kind" | "respond"> &
  (
    | { kind: "approval"; respond: (answer: boolean | string | Verdict) => void }
    | { kind: "choice"; respond: (answer: Exclude<AskAnswer, boolean | Verdict>) => void }
    | { kind: "free_text"; respond: (answer: Exclude<AskAnswer, boolean | Verdict>) => void }
  );

/**
 * The same ask, typed so that checking `kind` narrows `respond`.
 *
 * @example
 * const ask = narrowAsk(askOf(request));
 * if (ask.kind === "approval") ask.respond(true);
 * else ask.respond("Ada");
 */
export function narrowAsk<Given extends Ask>(ask: Given): NarrowAsk<Given> {
  return ask as unknown as NarrowAsk<Given>;
}
