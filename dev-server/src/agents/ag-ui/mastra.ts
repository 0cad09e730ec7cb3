/** What Mastra says in ways of its own. */
import type { Interrupt } from "@ag-ui/client";

export function isFromMastra({ metadata }: Interrupt): boolean {
  return metadata?.mastra !== undefined;
}

/** Mastra sends no events for a call that waits, and describes it only in the interrupt. */
export function waitingCallIn({
  toolCallId: callId,
  metadata,
}: Interrupt): { callId: string; name: string; input: unknown } | undefined {
  const { toolName: name, args: input } = Object(metadata?.mastra);
  return callId && typeof name === "string" ? { callId, name, input } : undefined;
}

/** What a tool passed to `suspend()`. */
export function suspendedWith({ metadata }: Interrupt): unknown {
  return metadata?.mastra?.suspendPayload;
}
