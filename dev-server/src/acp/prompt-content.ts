import { z } from "zod";
import { encodingObjection, fileOf, inlineBytes, isAccepted, isTextType } from "#protocol";
import { storedFileId, textBlock } from "#protocol";
import type { ContentBlock, FileLimits, ResourceLink } from "#protocol";
import { isRecord } from "#rpc";
import {
  acceptsOf,
  contentOf,
  FileRefusedError,
  type Agent,
  type PromptCommand,
} from "../runtime/index.js";
import { fingerprint } from "../support/ids.js";
import { retryUnavailable } from "./errors.js";
import { encodeText, InvalidPromptError, type RequestMeta } from "./hooks.js";
import { parse } from "./params.js";
import type { Host, Peer } from "./peer.js";
import { userIdOf } from "./users.js";

const MAX_CONTEXT_CHARACTERS = 256 * 1024;
/** It is in the session's header, which is stored again with each commit. */
const MAX_METADATA_CHARACTERS = 16 * 1024;

const Metadata = z
  .record(z.string(), z.string())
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
  const { accepts = [], readsText } = takerOfFiles(host) ?? {};
  const { files } = host.runtime;
  const offered = typeof accepts === "function" ? ["*/*"] : accepts;
  return offered.length > 0 ? { ...files.limitsFor(offered), readsText } : undefined;
}

/** Whose uploads a connection has. Without users, they are everybody's. */
export function uploaderOf({ auth }: Peer): string {
  return fingerprint(["uploader", userIdOf(auth) ?? null]);
}

/**
 * What a prompt's blocks and `_meta` give the agent: the files that it accepts, and text. Any other
 * block is for `encodePrompt` to turn into text. Without that hook it is refused, unless it is a
 * plain client's link: ACP has every agent take those.
 */
export async function promptInput(
  peer: Peer,
  rootId: string,
  sent: ContentBlock[],
  meta: RequestMeta,
): Promise<Pick<PromptCommand, "text" | "content" | "context">> {
  const context = contextOf(peer, meta);
  const blocks = await encoded(peer, rootId, sent, meta);
  const accepts = blocks.some(fileOf) ? await acceptsFor(peer.host) : [];
  const spellsLinks = !peer.profile && peer.host.options.extensions !== false;
  const isSpeltOut = (block: ContentBlock): boolean =>
    spellsLinks && block.type === "resource_link" && fileOf(block) !== undefined;
  const goesAlong = (block: ContentBlock): boolean =>
    isSpeltOut(block) || accepts.length === 0 ? isTaken(block, accepts) : !!fileOf(block);

  const files = await admit(peer, rootId, blocks.filter(goesAlong), accepts);
  if (takerOfFiles(peer.host)?.readsText) files.forEach(requireReadable);
  const others = blocks.filter((block) => !goesAlong(block));
  const text = encodeText(others.map((block) => (isSpeltOut(block) ? linkAsText(block) : block)));
  return { text, content: files.length > 0 ? contentOf(text, files) : undefined, context };
}

/** What `encodePrompt` makes of a prompt. It sees uploads as they are stored, not as they are claimed to be. */
async function encoded(
  peer: Peer,
  rootId: string,
  sent: ContentBlock[],
  meta: RequestMeta,
): Promise<ContentBlock[]> {
  const { runtime, options } = peer.host;
  if (!options.encodePrompt) return sent;
  const accepts = sent.some(fileOf) ? await acceptsFor(peer.host) : [];
  const offered = sent.filter((block) => isTaken(block, accepts));
  const files = await admit(peer, rootId, offered, accepts);
  const blocks = sent.map((block) => files[offered.indexOf(block)] ?? block);

  const input: unknown = await options.encodePrompt(peer.auth, blocks, meta);
  if (Array.isArray(input)) return input;
  if (typeof input !== "string") throw new TypeError("encodePrompt must return a string or blocks");
  if (files.length === 0) return [textBlock(input)];
  runtime.logger.error(
    "encodePrompt returned a string for a prompt with files, so the prompt was refused. " +
      "Return blocks: the text, and the files that the agent is to have.",
  );
  throw new InvalidPromptError("This server takes no files with a prompt.");
}

/** For a file that a plain client embeds. Our own client checks a file before it uploads it. */
function requireReadable(block: ContentBlock): void {
  const file = fileOf(block)!;
  if (!isTextType(file.mimeType)) return;
  let bytes: Uint8Array | undefined;
  try {
    bytes = inlineBytes(block);
  } catch {
    throw new FileRefusedError(`${file.name} is not valid base64.`);
  }
  const objection = bytes && encodingObjection(file, bytes);
  if (objection) throw new FileRefusedError(objection);
}

/** An upload always counts, so that one of another type is refused by name. */
function isTaken(block: ContentBlock, accepts: readonly string[]): boolean {
  const file = fileOf(block);
  return !!file && (storedFileId(block) !== undefined || isAccepted(accepts, file.mimeType));
}

function admit(
  peer: Peer,
  rootId: string,
  files: ContentBlock[],
  accepts: readonly string[],
): Promise<ContentBlock[]> {
  const { runtime, visibleFiles } = peer.host;
  const sees = async (fileId: string): Promise<boolean> =>
    visibleFiles.has(await peer.load(rootId), fileId);
  return retryUnavailable(() =>
    runtime.files.admit(rootId, files, accepts, { uploader: uploaderOf(peer), sees }),
  );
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

/** What a client sends along with a new session. */
export function clientMetadataOf(peer: Peer, meta: RequestMeta): Record<string, string> {
  return parse(Metadata, extensionField(peer, meta, "metadata"));
}

function extensionField(peer: Peer, { "tantra-acp": fields }: RequestMeta, name: string): unknown {
  return peer.extended && isRecord(fields) ? (fields[name] ?? undefined) : undefined;
}
