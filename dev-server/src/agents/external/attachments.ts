import type * as acp from "@agentclientprotocol/sdk";
import { embed, embeddableTypes, essenceOf, fileOf, isAccepted, storedFileId } from "#protocol";
import type { ContentBlock } from "#protocol";
import { attachmentsOf, FileRefusedError, type Turn } from "../../runtime/index.js";

/** The media types that an agent's capabilities amount to. */
export function acceptedBy(hello: acp.InitializeResponse | undefined): string[] {
  return embeddableTypes(capabilitiesOf(hello));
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
  const file = fileOf(block)!;
  const mimeType = essenceOf(file.mimeType);
  if (!isAccepted(acceptedBy(hello), mimeType))
    throw new FileRefusedError(
      `${file.name} is of type ${mimeType}, which the agent does not take.`,
    );
  const bytes = await turn.readFile(block);
  return embed(file, bytes, capabilitiesOf(hello), toBase64) as acp.ContentBlock;
}

function capabilitiesOf(hello: acp.InitializeResponse | undefined): acp.PromptCapabilities {
  return hello?.agentCapabilities?.promptCapabilities ?? {};
}

/** Much quicker on a large file than the way that browsers have. */
function toBase64(bytes: Uint8Array): string {
  return Buffer.from(bytes).toString("base64");
}
