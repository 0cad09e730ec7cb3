/** What it takes to move a file. A page that only shows a transcript needs none of it. */
import type { ContentBlock, ResourceLink } from "./content.js";
import { fileFieldsOf, type FileInfo, type FileLimits } from "./files.js";

/** Every piece of an upload but the last has at least this many bytes. */
export const MIN_PIECE_BYTES = 16 * 1024;
/** As base64, this leaves a frame well under its limit. */
export const MAX_PIECE_BYTES = 512 * 1024;

const SCHEME = "tantra-file:";

export function linkTo(fileId: string, { name, mimeType, size }: FileInfo): ResourceLink {
  return { type: "resource_link", uri: SCHEME + fileId, name, mimeType, size };
}

/** The id of the file that a block links to, if that is in the session's store. */
export function storedFileId(block: ContentBlock): string | undefined {
  const { type, uri } = block as Partial<ResourceLink>;
  const stored = type === "resource_link" && typeof uri === "string" && uri.startsWith(SCHEME);
  return stored ? uri.slice(SCHEME.length) : undefined;
}

/** The bytes that an `image`, `audio` or `resource` block carries in itself. */
export function inlineBytes(block: ContentBlock): Uint8Array<ArrayBuffer> | undefined {
  const { base64, text } = fileFieldsOf(block);
  if (base64 !== undefined) return fromBase64(base64);
  return text === undefined ? undefined : new TextEncoder().encode(text);
}

/** `Text/HTML; charset=utf-8` is `text/html`. */
export function essenceOf(mimeType: string): string {
  return mimeType.split(";", 1)[0]!.trim().toLowerCase();
}

/** Whether a browser draws it, and can never run it. An SVG can hold scripts. */
export function isPicture(mimeType: string): boolean {
  return /^image\/(png|jpeg|gif|webp|avif)$/.test(essenceOf(mimeType));
}

export function isTextType(mimeType: string): boolean {
  return /^(text\/|application\/json$)/.test(essenceOf(mimeType));
}

/** Nothing unless the bytes are UTF-8 text. Any other encoding could only be guessed. */
export function textIn(bytes: Uint8Array): string | undefined {
  if (bytes.includes(0)) return undefined;
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    return undefined;
  }
}

/** Why an agent that reads a file as text cannot read this one. */
export function encodingObjection({ name }: FileInfo, bytes: Uint8Array): string | undefined {
  if (textIn(bytes) !== undefined) return undefined;
  return `${name} is not UTF-8 text, so it could be misread. Save it as UTF-8 (in Excel, as "CSV UTF-8"), and attach it again.`;
}

export function isAccepted(accepts: readonly string[], mimeType: string): boolean {
  const essence = essenceOf(mimeType);
  const patterns = [essence, `${essence.split("/", 1)[0]}/*`, "*/*"];
  return accepts.some((accepted) => patterns.includes(accepted.toLowerCase()));
}

/**
 * Why a file cannot be a prompt's `position`th, counting from 1, in words for the person who
 * attached it. Client and server both ask, so that they give the same answer.
 */
export function objectionTo(file: FileInfo, limits: FileLimits, position = 1): string | undefined {
  const { name, mimeType, size } = file;
  const { accepts, maxFileBytes, maxFiles } = limits;
  if (accepts.length === 0) return `${name} cannot be attached: this agent takes no files.`;
  if (!isAccepted(accepts, mimeType))
    return `${name} is of type ${mimeType}, and this agent accepts only ${accepts.join(", ")}.`;
  if (size === 0) return `${name} is empty.`;
  if (size !== undefined && size > maxFileBytes)
    return `${name} is too large: the limit is ${formatBytes(maxFileBytes)}.`;
  if (position > maxFiles) return `${name} is one too many: the limit is ${maxFiles} files.`;
  return undefined;
}

/** A size for people to read, such as `1.5 KB`. A KB is 1,024 bytes. */
export function formatBytes(bytes: number): string {
  const power = [3, 2, 1].find((exponent) => bytes >= 1024 ** exponent) ?? 0;
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${["B", "KB", "MB", "GB"][power]}`;
}

/** A call takes only so many arguments. */
const BYTES_PER_CALL = 8192;

export function toBase64(bytes: Uint8Array): string {
  let binary = "";
  for (let start = 0; start < bytes.length; start += BYTES_PER_CALL) {
    const slice = bytes.subarray(start, start + BYTES_PER_CALL);
    binary += Reflect.apply(String.fromCharCode, undefined, slice);
  }
  return btoa(binary);
}

/** Throws if the text is not base64. */
export function fromBase64(text: string): Uint8Array<ArrayBuffer> {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < binary.length; index++) bytes[index] = binary.charCodeAt(index);
  return bytes;
}

/** The Blob of jsdom, where apps are tested, has no `arrayBuffer`. Node has no FileReader. */
export async function bytesOf(blob: Blob): Promise<Uint8Array<ArrayBuffer>> {
  if (typeof blob.arrayBuffer === "function") return new Uint8Array(await blob.arrayBuffer());
  const reader = new FileReader();
  await new Promise((resolve) => {
    reader.addEventListener("loadend", resolve);
    reader.readAsArrayBuffer(blob);
  });
  if (reader.error) throw reader.error;
  return new Uint8Array(reader.result as ArrayBuffer);
}
