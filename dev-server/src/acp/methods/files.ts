import { NIL } from "uuid";
import { z } from "zod";
import { fromBase64, MAX_PIECE_BYTES, toBase64 } from "#protocol";
import { FileNotFoundError, FileRefusedError, newHeader } from "../../runtime/index.js";
import { Refusal } from "../errors.js";
import { Params, parse } from "../params.js";
import { acceptsFor, uploaderOf } from "../prompt-content.js";
import type { Method } from "./method.js";

const file = Params.request.extend({ fileId: z.string().max(64) });
const offset = z.int().nonnegative();

const Begin = Params.request.extend({
  name: z.string().min(1).max(1024),
  mimeType: z.string().min(1).max(255),
  size: z.int().nonnegative(),
});
const Upload = file.extend({ offset, data: z.string() });
const Download = file.extend({
  sessionId: z.string(),
  offset,
  length: z.int().min(1).max(MAX_PIECE_BYTES),
});

/** An upload belongs to no session yet, so that a chat's first prompt can have one. */
const beginUpload: Method = async ({ peer }, params) => {
  const { _meta: meta, ...info } = parse(Begin, params);
  const { runtime, options, budgets } = peer.host;
  const metadata = await peer.scope(meta);
  const root = newHeader({
    id: NIL,
    agent: options.agent,
    metadata,
    createdAt: new Date().toISOString(),
  });
  if (!(await peer.allows({ operation: "upload", root, actor: root, meta, file: info })))
    throw new FileRefusedError(`You may not upload ${info.name}.`);
  const accepts = await acceptsFor(peer.host);
  const uploader = uploaderOf(peer);
  const begin = async (): Promise<{ id: string }> => ({
    id: await runtime.files.beginUpload({ ...info, uploader }, accepts, metadata),
  });
  return { fileId: (await budgets.uploads.admit(uploader, begin)).id };
};

const upload: Method = async ({ peer }, params) => {
  const { fileId, offset: start, data } = parse(Upload, params);
  const { files } = peer.host.runtime;
  return { received: await files.continueUpload(uploaderOf(peer), fileId, start, decoded(data)) };
};

const discardUpload: Method = async ({ peer }, params) => {
  await peer.host.runtime.files.discardUpload(uploaderOf(peer), parse(file, params).fileId);
  return {};
};

const download: Method = async ({ peer }, params) => {
  const { sessionId, fileId, offset: start, length, _meta: meta } = parse(Download, params);
  const { runtime, redactor, visibleFiles } = peer.host;
  const actor = await peer.load(sessionId);
  const root = actor.parentId === null ? actor : await peer.load(actor.rootId);
  if (!peer.owns(root) || (await redactor.childTitle(actor)) === undefined) throw Refusal.notFound;
  await peer.require({ operation: "resume", root, actor: root, meta });
  if (actor !== root) await peer.require({ operation: "resume", root, actor, meta });
  if (!(await visibleFiles.has(actor, fileId)) && !(await visibleFiles.has(root, fileId)))
    throw new FileNotFoundError();
  const { bytes, size } = await runtime.files.readPiece(actor, fileId, start, length);
  return { data: toBase64(bytes), size };
};

function decoded(data: string): Uint8Array {
  try {
    return fromBase64(data);
  } catch {
    throw new FileRefusedError("A piece's data must be base64.");
  }
}

export const FILE_METHODS = Object.entries({
  "_tantra_acp/file/begin": beginUpload,
  "_tantra_acp/file/upload": upload,
  "_tantra_acp/file/discard": discardUpload,
  "_tantra_acp/file/download": download,
});
