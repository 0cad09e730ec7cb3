/** What plain ACP v2 sends beyond the shapes that the rest of the client reads. */
import type { AgentState, SessionUpdate, UpdateMeta, Usage } from "#protocol";

/** `cancel` is an object while the thing can be cancelled. */
export interface Controls {
  capabilities?: { cancel?: object | null } | null;
}

export interface TerminalUpdate extends Controls {
  sessionUpdate: "terminal_update";
  terminalId: string;
  command?: string | null;
  output?: { data: string } | null;
  exitStatus?: { exitCode?: number | null; signal?: string | null } | null;
}

export interface TerminalChunk {
  sessionUpdate: "terminal_output_chunk";
  terminalId: string;
  data: string;
}

export type PlainUpdate = SessionUpdate | TerminalUpdate | TerminalChunk;

/** The agent's copy of a prompt, from this client or another. */
export type Echo = SessionUpdate<"user_message" | "user_message_chunk">;

export function isEcho(update: PlainUpdate): update is Echo {
  return update.sessionUpdate === "user_message" || update.sessionUpdate === "user_message_chunk";
}

/** An absent field stays as it was, and null clears it. */
export type UsagePatch = { [Field in keyof Usage]?: Usage[Field] | null };

/** A size of 0 is unknown. Without a count it is left unknown, or a meter would read as empty. */
export function wholeUsage({ used, size, cost }: UsagePatch): SessionUpdate<"usage_update"> {
  const counts = used == null ? { used: 0, size: 0 } : { used, size: size ?? 0 };
  return { sessionUpdate: "usage_update", ...counts, cost };
}

export interface BackgroundWork {
  toolCallId?: string;
  terminalId?: string;
}

export interface PlainState extends AgentState {
  background?: BackgroundWork[];
}

/** Undefined if the update says nothing about it. */
export function offersCancel({ capabilities }: Controls): boolean | undefined {
  return capabilities === undefined ? undefined : capabilities?.cancel != null;
}

export function withExtras<Update extends SessionUpdate>(
  update: Update,
  extras: UpdateMeta["tantra-acp"],
): Update {
  return { ...update, _meta: { ...update._meta, "tantra-acp": extras } };
}
