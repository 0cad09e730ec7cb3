export interface TextBlock {
  type: "text";
  text: string;
}

/** An image, audio, a resource, or a kind that a later release adds. */
export interface OtherBlock {
  type: string;
  [field: string]: unknown;
}

export type ContentBlock = TextBlock | OtherBlock;

/** ACP's reference to a file: one in the session's store, or one at an address of the app's own. */
export type ResourceLink = {
  type: "resource_link";
  uri: string;
  name: string;
  mimeType?: string;
  size?: number;
};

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

export interface FileChange {
  operation: "add" | "delete" | "modify" | "move" | "copy";
  path: string;
  oldPath?: string;
}

export type ToolContent =
  | { type: "content"; content: ContentBlock }
  | { type: "diff"; changes: FileChange[]; patch?: { format: string; text: string } | null }
  | { type: "terminal"; terminalId: string };

/** The process behind a tool call. How it ended is null while it runs, or if the agent does not say. */
export interface TerminalInfo {
  command: string | null;
  exitCode: number | null;
  signal: string | null;
}

export interface ToolLocation {
  path: string;
  line?: number | null;
}

export interface PlanEntry {
  content: string;
  priority: "high" | "medium" | "low";
  status: "pending" | "in_progress" | "completed" | "cancelled";
}

export interface ConfigChoice {
  value: string;
  name: string;
  description?: string | null;
}

export interface ConfigChoiceGroup {
  groupId: string;
  name: string;
  options: ConfigChoice[];
}

export type ConfigOption = {
  configId: string;
  name: string;
  description?: string | null;
  category?: string | null;
} & (
  | { type: "select"; currentValue: string; options: ConfigChoice[] | ConfigChoiceGroup[] }
  | { type: "boolean"; currentValue: boolean }
);

export interface Usage {
  /** Tokens in the context window. */
  used: number;
  /** The size of the context window. */
  size: number;
  cost?: { amount: number; currency: string } | null;
}

export function textBlock(text: string): TextBlock {
  return { type: "text", text };
}

/** Narrows a block of a message to text. */
export function isTextBlock(block: ContentBlock): block is TextBlock {
  return block.type === "text" && typeof block.text === "string";
}

/** A list from the wire, where a throw would fail the connection: no list is an empty one. */
export function listOf<Item>(list: Item[] | null | undefined): Item[] {
  return Array.isArray(list) ? list.filter((item) => item != null) : [];
}

export function textOf(block: ContentBlock | undefined): string {
  return block && isTextBlock(block) ? block.text : "";
}

export function joinText(blocks: ContentBlock[] | null, separator: string): string {
  return listOf(blocks).map(textOf).filter(Boolean).join(separator);
}
