/** Between the parts of a user's message and the blocks of a prompt. */
import type { FileUIPart, UIMessage } from "ai";
import { TantraAcpError } from "tantra-acp/client";
import { bytesOf, fileFieldsOf, fileOf, fromBase64, inlineBytes } from "#protocol";
import { storedFileId, textBlock, toBase64, type ContentBlock } from "#protocol";
import type { SessionFiles } from "../features/files/api.js";
import { linkFor } from "../store/upload-links.js";

/** A `data:` URL becomes an upload. Any other address stays a link, which no server fetches. */
export function blocksOf({ parts }: UIMessage): ContentBlock[] {
  return parts.flatMap((part): ContentBlock | [] => {
    if (part.type === "text") return textBlock(part.text);
    if (part.type !== "file") return [];
    const { url, mediaType, filename: name = "file" } = part;
    const [head, base64] = /^data:[^,]*?(;base64)?,/.exec(url) ?? [];
    if (!head) return { type: "resource_link", uri: url, name, mimeType: mediaType };
    try {
      const data = decodeURIComponent(url.slice(head.length));
      return linkFor(new File([base64 ? fromBase64(data) : data], name, { type: mediaType }));
    } catch {
      throw new TantraAcpError("invalid_params", `The data: URL of ${name} is malformed.`);
    }
  });
}

/** A stored file becomes a `data:` URL, as the SDK's own files are. */
export async function filePartOf(
  files: SessionFiles,
  sessionId: string,
  block: ContentBlock,
): Promise<FileUIPart> {
  const { name: filename, mimeType: mediaType } = fileOf(block)!;
  const stored = storedFileId(block) && (await files.read(sessionId, block));
  const bytes = stored ? await bytesOf(stored) : inlineBytes(block);
  const url = bytes ? `data:${mediaType};base64,${toBase64(bytes)}` : fileFieldsOf(block).uri!;
  return { type: "file", filename, mediaType, url };
}
