/** Moves an agent's images, sounds and binary files out of the journal and into the session's files. */
import { fileOf, inlineBytes, type ContentBlock, type ToolContent } from "#protocol";
import type { AgentOutput, Turn } from "../../../runtime/index.js";

/** A smaller one costs less in its event than the request that would fetch it. */
const MAX_INLINE_CHARACTERS = 32 * 1024;

/** The base64 of each medium in an output that is worth a file. */
export function largeMediaIn(output: AgentOutput): Map<ContentBlock, string> {
  const items = "callId" in output && "content" in output ? (output.content ?? []) : [];
  const media = new Map<ContentBlock, string>();
  for (const item of items) {
    if (item.type !== "content") continue;
    const { data, resource } = item.content as { data?: string; resource?: { blob?: string } };
    const base64 = data ?? resource?.blob ?? "";
    if (base64.length > MAX_INLINE_CHARACTERS) media.set(item.content, base64);
  }
  return media;
}

/** The output with links in place of its `media`, also where a call's raw result repeats one. */
export async function withMediaStored(
  output: AgentOutput,
  media: Map<ContentBlock, string>,
  turn: Turn,
): Promise<AgentOutput> {
  const { content: items, result } = output as { content: ToolContent[]; result?: unknown };
  const uris = new Map<unknown, string>();
  const content: ToolContent[] = [];
  for (const item of items) {
    if (item.type === "content" && media.has(item.content)) {
      const { name, mimeType } = fileOf(item.content)!;
      const link = await turn.saveFile({ name, mimeType, data: inlineBytes(item.content)! });
      uris.set(media.get(item.content), link.uri);
      content.push({ type: "content", content: link });
    } else content.push(item);
  }
  const linked = (_key: string, value: unknown): unknown => uris.get(value) ?? value;
  const raw = result === undefined ? {} : { result: JSON.parse(JSON.stringify(result), linked) };
  return { ...output, content, ...raw } as AgentOutput;
}
