import { z } from "zod";
import { fileOf, isAccepted, storedFileId, textBlock } from "#protocol";
import type { ContentBlock, FileLimits, ResourceLink } from "#protocol";
import { isRecord } from "#rpc";
import { acceptsOf, contentOf, type Agent, type PromptCommand } from "../runtime/index.js";
import { encodeText, InvalidPromptError, type RequestMeta } from "./hooks.js";
import { parse } from "./params.js";
import type { Host, Peer } from "./peer.js";
import { retryUnavailable } from "./retry-unavailable.js";

const MAX_CONTEXT_CHARACTERS = 256 * 1024;
/** It is in the session's header, which is stored again with each commit. */
const MAX_METADATA_CHARACTERS = 16 * 1024;

const Metadata = z
  .record(
    // The server keeps its own keys under this prefix.
    z.string().refine((key) => !key.startsWith("acp_")),
    z.string(),
  )
  .refine((metadata) => JSON.stringify(metadata).length <= MAX_METADATA_CHARACTERS);

/** Without the extensions a server takes only text, as the Python server does. */
function takerOfFiles({ runtime, options }: Host): Agent | undefined {
  return options.extensions === false ? undefined : runtime.agent(options.agent);
}

export function acceptsFor(host: Host): Promise<readonly string[]> {
  return acceptsOf(takerOfFiles(host), host.runtime.logger);
}

/** ACP's `capabilities.session.prompt`. */
export function promptCapabilities(host: Host): object {
  const { accepts } = takerOfFiles(host) ?? {};
  const known = typeof accepts === "object" ? accepts : [];
  const offered = (type: RegExp): object | undefined =>
    known.some((accepted) => type.test(accepted)) ? {} : undefined;
  return {
    image: offered(/^(\*|image)\//),
    audio: offered(/^(\*|audio)\//),
    embeddedContext: offered(/^(?!image\/|audio\/)/),
  };
}

/** An agent that has yet to say what it takes is offered any file, and refuses at the upload. */
export function fileLimits(host: Host): FileLimits | undefined {
  const { accepts = [] } = takerOfFiles(host) ?? {};
  const { files } = host.runtime;
  const offered = typeof accepts === "function" ? ["*/*"] : accepts;
  return files.available && offered.length > 0 ? files.limitsFor(offered) : undefined;
}

/**
 * What a prompt's blocks and `_meta` give the agent. The files that it accepts go along as they
 * are. Any other block is for `encodePrompt` to turn into text. Without that hook it is refused,
 * unless it is a plain client's link: ACP has every agent take those.
 */
export async function promptInput(
  peer: Peer,
  rootId: string,
  blocks: ContentBlock[],
  meta: RequestMeta,
): Promise<Pick<PromptCommand, "text" | "content" | "context">> {
  const { runtime, options } = peer.host;
  const { encodePrompt } = options;
  const context = contextOf(peer, meta);
  const accepts = blocks.some(fileOf) ? await acceptsFor(peer.host) : [];
  const spellsLinks = !peer.profile && options.extensions !== false;
  const isSpeltOut = (block: ContentBlock): boolean =>
    spellsLinks && block.type === "resource_link" && fileOf(block) !== undefined;
  const goesAlong = (block: ContentBlock): boolean => {
    const file = fileOf(block);
    if (!file || storedFileId(block) !== undefined) return file !== undefined;
    if (encodePrompt || isSpeltOut(block)) return isAccepted(accepts, file.mimeType);
    return accepts.length > 0;
  };
  const others = blocks
    .filter((block) => !goesAlong(block))
    .map((block) => (isSpeltOut(block) ? linkAsText(block) : block));
  const files = await retryUnavailable(() =>
    runtime.files.admit(rootId, blocks.filter(goesAlong), accepts),
  );

  const text: unknown = encodePrompt
    ? await encodePrompt(peer.auth, blocks, meta)
    : encodeText(peer.auth, others);
  if (typeof text !== "string") throw new TypeError("encodePrompt must return a string");
  return { text, content: files.length > 0 ? contentOf(text, files) : undefined, context };
}

function linkAsText(link: ContentBlock): ContentBlock {
  return textBlock(`${fileOf(link)!.name} <${(link as ResourceLink).uri}>`);
}

function contextOf(peer: Peer, meta: RequestMeta): PromptCommand["context"] {
  const context = extensionField(peer, meta, "context");
  if (context === undefined) return undefined;
  if (!isRecord(context)) throw new InvalidPromptError("A prompt's context must be a JSON object.");
  if (JSON.stringify(context).length > MAX_CONTEXT_CHARACTERS)
    throw new InvalidPromptError(
      `A prompt's context has at most ${MAX_CONTEXT_CHARACTERS} characters.`,
    );
  return context;
}

/** What a client asks to have stamped on a new session. */
export function requestedMetadata(peer: Peer, meta: RequestMeta): Record<string, string> {
  return parse(Metadata, extensionField(peer, meta, "metadata"));
}

function extensionField(peer: Peer, { "tantra-acp": fields }: RequestMeta, name: string): unknown {
  return peer.extended && isRecord(fields) ? (fields[name] ?? undefined) : undefined;
}
