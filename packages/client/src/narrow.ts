import { isTextBlock, type ContentBlock, type ResourceLink, type TextBlock } from "#protocol";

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
