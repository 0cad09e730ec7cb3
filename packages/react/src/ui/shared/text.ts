import { TantraAcpError } from "tantra-acp/client";
import type { ContentBlock } from "tantra-acp/client";
import type { Labels } from "../labels.js";

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Undefined for what is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** A block's text, or the name of its medium. Never its encoded data. */
export function blockText(block: ContentBlock | Record<string, unknown>, labels: Labels): string {
  const { type, text, resource, ...fields }: Record<string, unknown> = { ...block };
  if (type === "text" && typeof text === "string") return text;
  const { name, uri, mimeType } = isRecord(resource) ? resource : fields;
  const known = [name, uri, mimeType].find(
    (value): value is string => typeof value === "string" && !value.startsWith("data:"),
  );
  return `[${labels.medium(String(type), known)}]`;
}

export function contentText(content: readonly ContentBlock[], labels: Labels): string {
  return content.map((block) => blockText(block, labels)).join("\n");
}

/** Controls other than tabs and line ends, and whatever has no width or reorders text. */
const INVISIBLE = /(?!\r\n|[\t\n])[\p{Cc}\p{Cf}]/gu;

/** Spells out the characters that could make a command read as another. */
export function revealInvisible(text: string): string {
  return text.replace(INVISIBLE, (char) => `\\u{${char.codePointAt(0)?.toString(16)}}`);
}

export function errorMessage(error: unknown): string {
  if (error instanceof TantraAcpError) return error.reason ?? error.message;
  return error instanceof Error ? error.message : String(error);
}

export function joinDrafts(first: string, second: string): string {
  return first && second ? `${first}\n${second}` : first || second;
}
