/** What a reply holds beside text, as ordinary content blocks that are marked in their `_meta`. */
import { listOf, type ContentBlock } from "./content.js";

/** Something that a reply draws on. A document with no address can have any name as its `url`. */
export interface Source {
  url: string;
  title?: string;
}

/** JSON for the app to render. Its `name` picks the renderer. */
export interface DataPart<Data = unknown> {
  name: string;
  data: Data;
}

type Role = "source" | "part";

const PART_SCHEME = "tantra-part:";

const marked = (role: Role): object => ({ _meta: { "tantra-acp": { role } } });

/** Whether a block is a source or a part. */
export function roleOf(block: ContentBlock | undefined): Role | undefined {
  return Object(block)._meta?.["tantra-acp"]?.role;
}

export function sourceBlock({ url, title }: Source): ContentBlock {
  return { type: "resource_link", uri: url, name: title ?? url, title, ...marked("source") };
}

export function partBlock({ name, data }: DataPart): ContentBlock {
  const uri = PART_SCHEME + encodeURIComponent(name);
  const resource = { uri, mimeType: "application/json", text: JSON.stringify(data) };
  return { type: "resource", resource, ...marked("part") };
}

export function sourcesIn(blocks: ContentBlock[] | null): Source[] {
  return listOf(blocks).flatMap((block) => {
    const { uri, title } = Object(block);
    if (roleOf(block) !== "source" || typeof uri !== "string") return [];
    return [{ url: uri, ...(typeof title === "string" && { title }) }];
  });
}

export function partIn(blocks: ContentBlock[] | null): DataPart | undefined {
  const block = listOf(blocks).find((one) => roleOf(one) === "part");
  if (!block) return undefined;
  try {
    const { uri, text } = Object(block).resource;
    return { name: decodeURIComponent(uri.slice(PART_SCHEME.length)), data: JSON.parse(text) };
  } catch {
    // A throw would fail the connection, over one entry.
    return undefined;
  }
}

/** One source for each address, in the place of its first mention. */
export function mergeSources(known: readonly Source[] = [], added: readonly Source[]): Source[] {
  const byUrl = new Map<string, Source>();
  for (const { url, title = byUrl.get(url)?.title } of [...known, ...added])
    byUrl.set(url, title === undefined ? { url } : { url, title });
  return [...byUrl.values()];
}
