import { embed, embeddableTypes, fileOf, fromBase64, newCommandId, storedFileId } from "#protocol";
import type { ContentBlock, FileInfo, FileLimits, PromptCapabilities } from "#protocol";
import { TantraAcpError } from "../errors.js";

/** As base64, this leaves room for the prompt's text in a frame. */
const MAX_FILE_BYTES = 700 * 1024;
const MAX_FILES = 10;

interface HeldFile {
  info: FileInfo;
  bytes: Uint8Array;
  received: number;
  /** A prompt with it awaits its answer, and may have to be sent again. */
  inFlight: boolean;
}

type Piece = { fileId: string; offset: number; data: string };

/** The limits on files, or undefined for an agent that takes only text and links. */
export function inlineLimits(takes: PromptCapabilities): FileLimits | undefined {
  const accepts = embeddableTypes(takes);
  if (accepts.length === 0) return undefined;
  return { accepts, maxFileBytes: MAX_FILE_BYTES, maxFiles: MAX_FILES };
}

/** Takes uploads as our server would, and holds them until they can go inside their prompt. */
export class InlineFiles {
  /** As the agent has advertised on this socket. */
  takes: PromptCapabilities = {};
  readonly #files = new Map<string, HeldFile>();

  begin(params: object): { fileId: string } {
    const info = params as FileInfo & { size: number };
    const fileId = newCommandId();
    const bytes = new Uint8Array(info.size);
    this.#files.set(fileId, { info, bytes, received: 0, inFlight: false });
    return { fileId };
  }

  upload(params: object): { received: number } {
    const { fileId, offset, data } = params as Piece;
    const file = this.#get(fileId, "The file");
    const piece = fromBase64(data);
    file.bytes.set(piece, offset);
    file.received = Math.max(file.received, offset + piece.length);
    return { received: file.received };
  }

  discard(params: object): object {
    const { fileId } = params as Pick<Piece, "fileId">;
    if (!this.#files.get(fileId)?.inFlight) this.#files.delete(fileId);
    return {};
  }

  /** The prompt with its files in place of their links. */
  embedIn(prompt: ContentBlock[]): ContentBlock[] {
    return prompt.map((block) => {
      const fileId = storedFileId(block);
      if (fileId === undefined) return block;
      const file = this.#get(fileId, fileOf(block)!.name);
      file.inFlight = true;
      return embed(file.info, file.bytes, this.takes);
    });
  }

  /** The agent has taken or refused the prompt. A retry of it uploads its files again. */
  answered(prompt: ContentBlock[]): void {
    for (const block of prompt) this.#files.delete(storedFileId(block) ?? "");
  }

  #get(fileId: string, name: string): HeldFile {
    const file = this.#files.get(fileId);
    if (file) return file;
    throw new TantraAcpError("invalid_params", `${name} is no longer here. Attach it again.`);
  }
}
