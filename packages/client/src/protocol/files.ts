import { listOf, type ContentBlock } from "./content.js";
import { roleOf } from "./reply.js";

export const UNKNOWN_TYPE = "application/octet-stream";

export interface FileInfo {
  name: string;
  mimeType: string;
  /** In bytes. A link to an app's own storage may not say. */
  size?: number;
}

/** What a server takes with a prompt. */
export interface FileLimits {
  /** Media types, such as `application/pdf` or `image/*`. */
  accepts: readonly string[];
  maxFileBytes: number;
  maxFiles: number;
  /** A text file must be UTF-8, because the agent reads it as that. */
  readsText?: boolean;
}

/** JSON that goes to the agent with a prompt, and is never shown. */
export type PromptContext = Record<string, unknown>;

/** Describes the file that a block holds or links to. Text, and a malformed block, is no file. */
export function fileOf(block: ContentBlock): FileInfo | undefined {
  const { uri, name, mimeType, size, base64, text } = fileFieldsOf(block);
  if ((block.type === "resource_link" ? uri : (base64 ?? text)) === undefined) return undefined;
  return {
    name: name || nameIn(uri) || block.type,
    mimeType: mimeType || (text === undefined ? UNKNOWN_TYPE : "text/plain"),
    size: base64 === undefined ? size : Math.floor((base64.replace(/==?$/, "").length * 3) / 4),
  };
}

function nameIn(uri = ""): string {
  const last = uri.split("/").at(-1)!;
  try {
    return decodeURIComponent(last);
  } catch {
    return last;
  }
}

/** The files among a message's blocks. A reply's sources and JSON parts are none. */
export function filesIn(blocks: ContentBlock[] | null | undefined): ContentBlock[] {
  return listOf(blocks).filter((block) => !roleOf(block) && fileOf(block));
}

interface Fields extends Partial<FileInfo> {
  uri?: string;
  base64?: string;
  text?: string;
}

/** Blocks come from the wire and from agents, so any field may have any type. */
export function fileFieldsOf(block: ContentBlock): Fields {
  const outer = block as Record<string, unknown>;
  const fields: typeof outer = block.type === "resource" ? Object(outer.resource) : outer;
  const string = (key: string): string | undefined =>
    typeof fields[key] === "string" ? fields[key] : undefined;
  const common = { uri: string("uri"), mimeType: string("mimeType") };
  switch (block.type) {
    case "resource_link": {
      const size = typeof fields.size === "number" ? fields.size : undefined;
      return { ...common, name: string("name"), size };
    }
    case "resource":
      return { ...common, base64: string("blob"), text: string("text") };
    case "image":
    case "audio":
      return { ...common, base64: string("data") };
    default:
      return {};
  }
}
