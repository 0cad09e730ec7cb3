/** The links that stand for files in drafts and outboxes. They never go to a server. */
import { newCommandId, UNKNOWN_TYPE, type ContentBlock, type ResourceLink } from "#protocol";

const SCHEME = "tantra-upload:";

/** The file that a link was made for, on the page that made it. */
export const fileBehind = new WeakMap<ContentBlock, File>();

/** A new link for a file. A block stays as it is. */
export function linkFor(given: File | ContentBlock): ContentBlock {
  if (!("slice" in given)) return given;
  const { name, type, size } = given as File;
  const described = { name: name || "file", mimeType: type || UNKNOWN_TYPE, size };
  const link: ResourceLink = { type: "resource_link", uri: SCHEME + newCommandId(), ...described };
  fileBehind.set(link, given as File);
  return link;
}

/** Nothing for any other block. */
export function uploadUri(block: ContentBlock): string | undefined {
  const { type, uri } = Object(block) as Partial<ResourceLink>;
  return type === "resource_link" && typeof uri === "string" && uri.startsWith(SCHEME)
    ? uri
    : undefined;
}
