import type { ToolEntry } from "tantra-acp/client";
import type { Labels } from "../labels.js";
import { blockText, isRecord } from "../shared/text.js";

const BASE64 = /^(?:data:[^,]*;base64,)?[A-Za-z0-9+/]{200,}={0,2}$/;
const MEDIA = new Set<unknown>(["image", "audio", "resource"]);

/**
 * What a tool gave as its result, beside what it `streamed`. ACP fixes the envelope and each agent
 * fills it in its own way, often saying the same thing in two places.
 */
export function toolResults(
  tool: Pick<ToolEntry, "content" | "rawOutput" | "status">,
  streamed: boolean,
  labels: Labels,
): string[] {
  const content = tool.content ?? [];
  const blocks = content.flatMap((item) =>
    item.type === "content" ? [unfence(blockText(item.content, labels))] : [],
  );
  const { rawOutput } = tool;
  const printed = isCommandResult(rawOutput) ? rawOutput.formatted_output : undefined;
  const shown = [...blocks, typeof printed === "string" ? printed : ""].filter((text) =>
    text.trim(),
  );

  // Beside content, raw output is the same again for machines, unless it says why the call failed.
  const hasContent = blocks.some(Boolean) || content.some((item) => item.type === "diff");
  const redundant = isCommandResult(rawOutput)
    ? streamed || shown.length > 0
    : hasContent && tool.status !== "failed";
  return redundant ? shown : [...shown, rawText(rawOutput, labels)];
}

/** Then its progress is its output, in pieces, and not a list of messages. */
export function printsToTerminal({ toolKind, content }: ToolEntry): boolean {
  return toolKind === "execute" || (content ?? []).some((item) => item.type === "terminal");
}

function rawText(raw: unknown, labels: Labels): string {
  if (raw == null) return "";
  if (typeof raw === "string") return raw;
  if (isBlockList(raw)) return raw.map((block) => blockText(block, labels)).join("\n");
  if (isCommandResult(raw)) {
    const printed = typeof raw.formatted_output === "string" ? raw.formatted_output : "";
    const code = typeof raw.exit_code === "number" ? raw.exit_code : 0;
    return printed.trim() === "" && code !== 0 ? labels.exitCode(code) : printed;
  }
  return (isRecord(raw) ? mcpText(raw, labels) : undefined) ?? compactJson(raw, labels);
}

function mcpText(raw: Record<string, unknown>, labels: Labels): string | undefined {
  const { result, error, ...others } = raw;
  if (error != null && Object.keys(others).length === 0) {
    return rawText(isRecord(error) ? (error.message ?? error) : error, labels);
  }
  const { content } = isRecord(result) ? result : raw;
  return isBlockList(content) ? rawText(content, labels) : undefined;
}

function compactJson(value: unknown, labels: Labels): string {
  return JSON.stringify(value, (_key, field: unknown) => {
    if (isMedium(field)) return blockText(field, labels);
    return typeof field === "string" && BASE64.test(field) ? "[base64]" : field;
  });
}

function isCommandResult(raw: unknown): raw is Record<string, unknown> {
  if (!isRecord(raw)) return false;
  return "formatted_output" in raw || Object.keys(raw).join() === "exit_code";
}

function isMedium(value: unknown): value is Record<string, unknown> {
  return isRecord(value) && MEDIA.has(value.type) && ("data" in value || "resource" in value);
}

function isBlockList(value: unknown): value is Record<string, unknown>[] {
  const isBlock = (item: unknown): boolean =>
    isMedium(item) ||
    (isRecord(item) &&
      (item.type === "resource_link" || (item.type === "text" && typeof item.text === "string")));
  return Array.isArray(value) && value.length > 0 && value.every(isBlock);
}

/** Claude wraps a command's output in one code fence. */
function unfence(text: string): string {
  const [first = "", ...lines] = text.trimEnd().split(/\r?\n/);
  const fence = /^`{3,}/.exec(first)?.[0];
  const wrapped =
    fence !== undefined && lines.length > 0 && lines.indexOf(fence) === lines.length - 1;
  return wrapped ? lines.slice(0, -1).join("\n") : text;
}
