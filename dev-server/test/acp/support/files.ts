import { CAPABILITIES, text } from "./wire-client.js";

export const WITH_FILES = {
  _meta: {
    ...CAPABILITIES.profile._meta,
    "tantra-acp": { version: 2 },
  },
};

export const PIECE = 16 * 1024;
export const because = (reason, retry = false) => ({
  code: -32602,
  data: { "tantra-acp": { reason, retry } },
});

export const fileCall = (client, verb, params) =>
  client.request(`_tantra_acp/file/${verb}`, params);

/** Uploads a file, and returns its link. */
export async function upload(client, name, mimeType, data) {
  const bytes = Buffer.from(data);
  const info = { name, mimeType, size: bytes.length };
  const { fileId } = await fileCall(client, "begin", info);
  for (let offset = 0; offset < bytes.length; offset += PIECE) {
    const piece = bytes.subarray(offset, offset + PIECE).toString("base64");
    await fileCall(client, "upload", { fileId, offset, data: piece });
  }
  return { type: "resource_link", uri: `tantra-file:${fileId}`, ...info };
}

export async function download(client, sessionId, { uri }) {
  const fileId = uri.split(":")[1];
  for (let bytes = Buffer.alloc(0); ;) {
    const range = { offset: bytes.length, length: 10_000 };
    const { data, size } = await fileCall(client, "download", { sessionId, fileId, ...range });
    bytes = Buffer.concat([bytes, Buffer.from(data, "base64")]);
    if (bytes.length === size) return bytes;
  }
}

/** The params of a prompt with these files. */
export const withFiles = (words, ...files) => ({ prompt: [text(words), ...files] });
