import { fileOf, isPicture } from "tantra-acp/client";
import type { ContentBlock, FileInfo, ToolEntry } from "tantra-acp/client";
import type { Labels } from "../labels.js";
import { contentText, parseJson } from "../shared/text.js";

/** They reorder text, so that `gpj.exe` could read as `exe.jpg`. Joiners stay: scripts need them. */
const DECEPTIVE = /[\p{Bidi_Control}\p{Cc}]/gu;
/** A download has begun well before this, and then no longer needs its URL. */
const URL_LIFETIME_MS = 60_000;

export function nameOf({ name }: FileInfo): string {
  return name.replace(DECEPTIVE, "");
}

/** Where a file's bytes are. A path on the agent's machine, say, is nowhere that a page can reach. */
export function sourceOf(block: ContentBlock): "store" | URL | undefined {
  if (block.type !== "resource_link" || isOurLink(block)) return "store";
  const url = URL.canParse(uriOf(block)) ? new URL(uriOf(block)) : undefined;
  return url && /^https?:$/.test(url.protocol) ? url : undefined;
}

/** The `data:` address of a picture that a block carries in itself. */
export function inlinePictureOf(block: ContentBlock): string | undefined {
  const { mimeType = "" } = fileOf(block) ?? {};
  if (block.type !== "image" || !isPicture(mimeType)) return undefined;
  return `data:${mimeType.split(";", 1)[0]};base64,${String(block.data)}`;
}

function isOurLink(block: ContentBlock): boolean {
  return block.type === "resource_link" && /^tantra-(file|upload):/.test(uriOf(block));
}

/** A call's stored files and pictures, and the call without the links that they stand in for. */
export function splitToolFiles(tool: ToolEntry): [files: ContentBlock[], rest: ToolEntry] {
  const blocks = (tool.content ?? []).flatMap(
    (item) => (item.type === "content" && item.content) || [],
  );
  const stored = blocks.filter(isOurLink);
  const shown = (block: ContentBlock): boolean =>
    isOurLink(block) || inlinePictureOf(block) !== undefined;
  const content = tool.content?.filter(
    (item) => item.type !== "content" || !stored.includes(item.content),
  );
  return [blocks.filter(shown), stored.length > 0 ? { ...tool, content } : tool];
}

export function saveAs(blob: Blob, name: string): void {
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), URL_LIFETIME_MS);
}

export function uriOf(block: ContentBlock): string {
  return String((block as { uri?: string }).uri ?? "");
}

export const filesDraftId = (sessionId = ""): string => `files:${sessionId}`;

/** One to a line, so that two drafts of links are joined as two of text are. */
export function encodeLinks(links: readonly ContentBlock[]): string {
  return links.map((link) => JSON.stringify(link)).join("\n");
}

export function decodeLinks(draft: string): ContentBlock[] {
  const blocks = draft.split("\n").map((line) => Object(parseJson(line)) as ContentBlock);
  return blocks.filter(fileOf);
}

/** A prompt's words, without its files. */
export function wordsOf(content: readonly ContentBlock[], labels: Labels): string {
  return contentText(
    content.filter((block) => !fileOf(block)),
    labels,
  );
}

/** A prompt on one line: its words, and the names of its files. */
export function summaryOf(words: string, blocks: readonly ContentBlock[]): string {
  const names = blocks.flatMap((block) => fileOf(block) ?? []).map(nameOf);
  return [words, names.length > 0 && `[${names.join(", ")}]`].filter(Boolean).join(" ");
}
