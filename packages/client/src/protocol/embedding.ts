/** How a file goes inside a prompt, for an agent that has no store of ours to read it from. */
import type { ContentBlock } from "./content.js";
import { essenceOf, textIn, toBase64 } from "./file-bytes.js";
import type { FileInfo } from "./files.js";

/** What an agent advertises. ACP v1 says so with `true`, and v2 with an object. */
export interface PromptCapabilities {
  image?: unknown;
  audio?: unknown;
  embeddedContext?: unknown;
}

/** What models read as pictures. An SVG is more use to them as its text. */
const PICTURES = ["image/png", "image/jpeg", "image/gif", "image/webp"];

/** The media types that an agent's capabilities amount to. */
export function embeddableTypes({ image, audio, embeddedContext }: PromptCapabilities): string[] {
  if (embeddedContext) return ["*/*"];
  return [...(image ? ["image/*"] : []), ...(audio ? ["audio/*"] : [])];
}

/** A file of one of those types, as a block that the agent has advertised. */
export function embed(
  { name, mimeType: stated }: FileInfo,
  bytes: Uint8Array,
  { image, audio, embeddedContext }: PromptCapabilities,
  encode: (bytes: Uint8Array) => string = toBase64,
): ContentBlock {
  const mimeType = essenceOf(stated);
  const isPicture = embeddedContext ? PICTURES.includes(mimeType) : mimeType.startsWith("image/");
  if (image && isPicture) return { type: "image", mimeType, data: encode(bytes) };
  if (audio && mimeType.startsWith("audio/"))
    return { type: "audio", mimeType, data: encode(bytes) };
  // Half of a surrogate pair would make the encoding throw.
  const uri = `attachment:///${encodeURIComponent(name.replace(/\p{Surrogate}/gu, "\uFFFD"))}`;
  // Browsers give source files no type or a wrong one, so the bytes say whether it is text.
  const text = mimeType === "application/pdf" ? undefined : textIn(bytes);
  const body = text === undefined ? { blob: encode(bytes) } : { text };
  return { type: "resource", resource: { uri, mimeType, ...body } };
}
