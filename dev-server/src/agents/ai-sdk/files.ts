/** Files leave a history for the store, and come back into it only for a request. */
import type { ModelMessage } from "ai";
import { essenceOf, fileOf, isTextType, textIn, UNKNOWN_TYPE } from "#protocol";
import type { ContentBlock, ResourceLink } from "#protocol";
import type { OutgoingFile, Turn } from "../../runtime/index.js";
import { hasBytes, leftOutNote, RequestFiles } from "../request-files.js";
import type { Run } from "./options.js";
import { textPart, type Part, type StoredFilePart, type StoredMessage } from "./stored.js";

/** A file of the history could not be read, such as one that is not valid base64. */
export class UnreadableFileError extends Error {
  override readonly name = "UnreadableFileError";
}

/** The parts that a tool's result holds, if it is a list of them. */
function partsWithin(part: Part): Part[] {
  const isList = part.type === "tool-result" && part.output.type === "content";
  return isList ? (part.output as { value: Part[] }).value : [];
}

function withPartsWithin(part: Part, value: object[]): Part {
  return part.type === "tool-result" && part.output.type === "content"
    ? ({ ...part, output: { ...part.output, value } } as Part)
    : part;
}

export function filesOf(parts: Part[]): ContentBlock[] {
  return parts.flatMap((part) =>
    part.type === "stored-file" ? part.file : filesOf(partsWithin(part)),
  );
}

function replaceFiles(parts: Part[], replace: (file: StoredFilePart) => object): Part[] {
  return parts.map((part) =>
    part.type === "stored-file"
      ? (replace(part) as Part)
      : withPartsWithin(part, replaceFiles(partsWithin(part), replace)),
  );
}

export function withoutFiles(message: StoredMessage): StoredMessage {
  const content = replaceFiles(message.content, ({ file }) => textPart(leftOutNote(file)));
  return { ...message, content };
}

/** For the app's callbacks, which do not need the bytes. */
export function toModelMessages(messages: StoredMessage[]): ModelMessage[] {
  return messages.map(withoutFiles).map(({ role, content }) => ({ role, content }) as ModelMessage);
}

/** A file that a model or a tool made has no name. The same file is stored once. */
export function madeFile(data: Uint8Array, mimeType = UNKNOWN_TYPE): OutgoingFile {
  return { name: mimeType.replace("/", "."), mimeType, data };
}

/** Moves the bytes of each part that has some to the store. */
export function storeFiles(turn: Pick<Turn, "saveFile">, parts: Part[]): Promise<Part[]> {
  return Promise.all(parts.map((part) => storeFile(turn, part)));
}

async function storeFile(turn: Pick<Turn, "saveFile">, part: Part): Promise<Part> {
  const { data, mediaType, ...rest } = part as { data?: unknown; mediaType?: string };
  // Version 7 can wrap the bytes: `{ type: "data", data }`.
  const { type, data: wrapped }: { type?: string; data?: unknown } = Object(data);
  const bytes = bytesOf(type === "data" ? wrapped : data);
  if (!bytes) return withPartsWithin(part, await storeFiles(turn, partsWithin(part)));
  const file = await turn.saveFile(madeFile(bytes, mediaType));
  const shell = { ...rest, mediaType, data: type === "data" ? { type } : undefined };
  return { type: "stored-file", file, part: shell };
}

/** Nothing for a string that would not come back the same, such as an address. */
function bytesOf(data: unknown): Uint8Array | undefined {
  if (data instanceof Uint8Array) return data;
  if (data instanceof ArrayBuffer) return new Uint8Array(data);
  if (typeof data !== "string") return undefined;
  const bytes = Buffer.from(data, "base64");
  return bytes.toString("base64") === data ? bytes : undefined;
}

export function requestFilesOf({ turn, settings }: Run, messages: StoredMessage[]): RequestFiles {
  const byMessage = messages.map(({ content }) => filesOf(content));
  return new RequestFiles(turn, byMessage, settings);
}

/** Runs `use` with the messages as the SDK takes them, within the budgets for files. */
export function withFilesLoaded<T>(
  run: Run,
  messages: StoredMessage[],
  use: (messages: ModelMessage[]) => Promise<T>,
): Promise<T> {
  const files = requestFilesOf(run, messages);
  return files.send(async () => {
    const loaded = new Map<ContentBlock, Buffer | undefined>();
    for (const file of messages.flatMap(({ content }) => filesOf(content)).filter(hasBytes)) {
      const bytes = await files.read(file).catch((cause: unknown) => {
        throw new UnreadableFileError(`${fileOf(file)?.name} could not be read`, { cause });
      });
      loaded.set(file, bytes);
    }
    const load = (stored: StoredFilePart): object => loadedPart(stored, loaded.get(stored.file));
    const sent = messages.map(({ role, content }) => ({
      role,
      content: replaceFiles(content, load),
    }));
    loaded.clear();
    return use(sent as ModelMessage[]);
  });
}

/** Most providers refuse a text file as a file, so its text is sent. */
export function isText(file: ContentBlock): boolean {
  return isTextType(fileOf(file)!.mimeType);
}

/** The SDK's own way from bytes to base64 takes thirty times their size. */
function loadedPart({ file, part }: StoredFilePart, bytes: Buffer | undefined): object {
  if (!hasBytes(file)) return { ...part, data: (file as ResourceLink).uri };
  if (!bytes) return textPart(leftOutNote(file));
  const { name: filename, mimeType } = fileOf(file)!;
  if (!part && isText(file)) {
    const text = textIn(bytes) ?? "[It is not UTF-8 text. Ask the user to save it as that.]";
    return textPart(`<file name=${JSON.stringify(filename)}>\n${text}\n</file>`);
  }
  const data = bytes.toString("base64");
  if (part) return { ...part, data: part.data ? { ...part.data, data } : data };
  return { type: "file", data, mediaType: essenceOf(mimeType), filename };
}
