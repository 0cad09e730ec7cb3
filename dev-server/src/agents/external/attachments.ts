import { isUtf8 } from "node:buffer";
import type * as acp from "@agentclientprotocol/sdk";
import { essenceOf, fileOf, isAccepted, storedFileId, type ContentBlock } from "#protocol";
import { attachmentsOf, FileRefusedError, type Turn } from "../../runtime/index.js";

/** What models read as pictures. An SVG is more use to them as its text. */
const PICTURES = ["image/png", "image/jpeg", "image/gif", "image/webp"];

/** The media types that an agent's capabilities amount to. */
export function acceptedBy(hello: acp.InitializeResponse | undefined): string[] {
  const { image, audio, embeddedContext } = hello?.agentCapabilities?.promptCapabilities ?? {};
  if (embeddedContext) return ["*/*"];
  return [...(image ? ["image/*"] : []), ...(audio ? ["audio/*"] : [])];
}

/** The files of a turn's input, as blocks that the agent has advertised. */
export async function attachmentBlocks(
  turn: Turn,
  hello: acp.InitializeResponse | undefined,
): Promise<acp.ContentBlock[]> {
  const blocks: acp.ContentBlock[] = [];
  for (const block of attachmentsOf(turn.input)) blocks.push(await blockFor(turn, block, hello));
  return blocks;
}

async function blockFor(
  turn: Turn,
  block: ContentBlock,
  hello: acp.InitializeResponse | undefined,
): Promise<acp.ContentBlock> {
  // Every agent takes a link, and fetches it if it can.
  if (block.type === "resource_link" && storedFileId(block) === undefined)
    return block as acp.ContentBlock;
  const { name, mimeType: stated } = fileOf(block)!;
  const mimeType = essenceOf(stated);
  const { image, audio, embeddedContext } = hello?.agentCapabilities?.promptCapabilities ?? {};
  if (!isAccepted(acceptedBy(hello), mimeType))
    throw new FileRefusedError(`${name} is of type ${mimeType}, which the agent does not take.`);

  const bytes = Buffer.from((await turn.readFile(block)).buffer);
  const isPicture = embeddedContext ? PICTURES.includes(mimeType) : mimeType.startsWith("image/");
  if (image && isPicture) return { type: "image", mimeType, data: bytes.toString("base64") };
  if (audio && mimeType.startsWith("audio/"))
    return { type: "audio", mimeType, data: bytes.toString("base64") };
  const uri = `attachment:///${encodeURIComponent(name.toWellFormed())}`;
  // Browsers give source files no type or a wrong one, so the bytes say whether it is text.
  const isText = mimeType !== "application/pdf" && isUtf8(bytes) && !bytes.includes(0);
  const body = isText ? { text: bytes.toString() } : { blob: bytes.toString("base64") };
  return { type: "resource", resource: { uri, mimeType, ...body } };
}
