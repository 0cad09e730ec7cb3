import { fileOf, fromBase64, storedFileId, toBase64, type ContentBlock } from "#protocol";
import type { FileStore } from "../../journal/files.js";
import { blocksIn } from "../../runtime/attachments.js";
import { Files } from "../../runtime/files.js";
import { FileNotFoundError } from "../../runtime/index.js";
import type { JournalEvent, SessionHeader, Turn } from "../../runtime/index.js";
import type { Recording, Step } from "./format.js";

/** A store's, or a Runtime's. */
export type FileSource = FileStore | Files;

type RecordedFiles = NonNullable<Recording["files"]>;

/** Collects the bytes of the stored files that a tree's events link to. */
export class FileCollector {
  readonly files: RecordedFiles = {};
  readonly #source: Files;

  constructor(source: FileSource) {
    this.#source = source instanceof Files ? source : new Files(source);
  }

  async note(session: SessionHeader, event: JournalEvent): Promise<void> {
    for (const block of blocksIn(event)) {
      const fileId = storedFileId(block);
      if (fileId === undefined || Object.hasOwn(this.files, fileId)) continue;
      try {
        this.files[fileId] = toBase64(await this.#source.read(session, block));
      } catch (error) {
        // An agent can write a link to any file. One that its session lacks stays a dead link.
        if (!(error instanceof FileNotFoundError)) throw error;
      }
    }
  }
}

/** Stores a step's recorded files in the live session, and returns the step with links to those. */
export async function withLiveFiles<Played extends Step>(
  step: Played,
  files: RecordedFiles,
  turn: Turn,
): Promise<Played> {
  async function live(block: ContentBlock): Promise<ContentBlock> {
    const fileId = storedFileId(Object(block));
    if (fileId === undefined || !Object.hasOwn(files, fileId)) return block;
    return turn.saveFile({ ...fileOf(block)!, data: fromBase64(files[fileId]!) });
  }
  const played: Step = step;
  if (played.type === "content_added") return { ...step, content: await live(played.content) };
  if (!("content" in played) || !played.content) return step;
  const content = played.content.map(async (item) =>
    item.type === "content" ? { ...item, content: await live(item.content) } : item,
  );
  return { ...step, content: await Promise.all(content) };
}
