import type { AskAnswer } from "tantra-acp/client";
import type { PendingAction, SessionState } from "tantra-acp/react";

/** What must happen now and then for the checks to mean anything. */
export const RACES = [
  "a resume from a cursor",
  "a socket lost in mid-message",
  "a page asked for while the session runs",
  "a page lost with its socket",
  "a half-open socket found by the heartbeat",
  "a prompt lost with its socket",
  "a prompt sent again after the server had stored it",
  "a repeated prompt named as a duplicate",
  "a prompt refused because the writer had moved",
  "a prompt refused by an unavailable store",
  "a prompt carried through a reload",
  "a prompt copied into a duplicated tab",
  "a piece of a file lost with its socket",
  "a queued prompt withdrawn",
  "a queued prompt dropped by Stop",
  "a steering prompt taken by a turn",
  "a steering prompt that came too late, and started the next turn",
  "a steering prompt dropped by Stop",
  "an ask ended by a steering prompt, and clicked too",
  "a Send now lost with its socket",
  "a new session asked for again after the server had made it",
  "a Stop or an answer carried through a reload",
  "a Stop lost with its socket",
  "a Stop sent after a later prompt of another tab",
  "an action taken back offline",
  "a prompt held through ten failed dials",
  "an answer lost with its socket",
  "an ask put to a second socket",
  "an ask clicked in two tabs",
  "an ask clicked too late",
  "a child's ask answered",
  "a form answered whole",
  "a fork asked for again after the server had made it",
  "the writer taken by another tab",
  "the writer lost to an outage",
  "a commit whose reply was lost",
  "a turn interrupted by a crash",
  "a cursor beyond the end of a restored store",
  "a cursor that a restored store has reached again",
  "an ask withdrawn by a crash",
  "a durable text that went on in a new message",
  "a durable tool cut off by a crash",
  "a reconnect that names another user",
  "a prompt held while another user signs in",
  "a user refused while their words show",
  "an ask answered by two approvers",
  "the backend beaten by an approver",
  "the requester beaten by the backend",
  "an answer beaten by the deadline",
  "an event heard twice",
] as const;

export type Race = (typeof RACES)[number];

export interface SentPrompt {
  tab: string;
  rootId: string;
  commandId: string;
  text: string;
  /** The name of its file, if it has one. */
  file?: string;
  /** Its user took it back, so it need not run. */
  takenBack?: true;
  /** It was refused, so later ones may overtake it. */
  outOfLine?: true;
  beforeRestore?: true;
}

export interface Click {
  tab: string;
  askId: string;
  /** Null for Decline. */
  value: AskAnswer | null;
  /** False once its tab has shown a notice since. */
  binding: () => boolean;
}

export interface Edit {
  rootId: string;
  /** The prompt that it replaces. */
  turnId: string;
  text: string;
  /** A tab has reported a failure since, so it need not have made a fork. */
  mayHaveFailed?: true;
}

export interface Stop {
  tab: string;
  rootId: string;
  /** The prompts that the tab showed or had sent by then. None of them may go on running. */
  covers: string[];
  /** How many prompts had been written by then, in any tab. Unset if its session had not loaded. */
  promptCount?: number;
  /** False once its tab has shown a notice since. */
  binding: () => boolean;
}

/** What the users did and saw in one schedule, to be held against the server's journal. */
export class Ledger {
  readonly prompts = new Map<string, SentPrompt>();
  /** Those that were sent with no session. */
  readonly firstPrompts: { text: string; commandId: string }[] = [];
  readonly clicks: Click[] = [];
  readonly edits: Edit[] = [];
  /** A call's id, for each time that a tab ran its handler. */
  readonly pageCalls: string[] = [];
  readonly stops: Stop[] = [];
  /** By the command id of each cancel, the Stops that its tab had pressed when it first went out. */
  readonly cancels = new Map<string, Stop[]>();
  /** The actions that were taken back while they waited. */
  readonly undone: PendingAction[] = [];
  /** The sessions whose deletion a tab has seen succeed. */
  readonly deleted = new Set<string>();
  /** The sessions whose deletion was waiting in a tab when that tab was duplicated. */
  readonly deletedTwice = new Set<string>();
  offlineActs = 0;
  /** The ask of each answer that a store put on the wire. */
  readonly answersSent: string[] = [];
  /** The prompts, sessions and forks that the server has said yes to, heard or not. */
  readonly stored = new Set<string>();
  /** The prompts that left an outbox, and showed nowhere else. */
  readonly vanished = new Set<string>();
  /** The asks that the server has put to a socket. */
  readonly asked = new Set<string>();
  /** Each text that any tab ever showed, by session id and entry key. */
  readonly texts = new Map<string, Map<string, Set<string>>>();
  readonly races = new Set<Race>();
  /** What was wrong at the moment when it happened. */
  readonly faults: string[] = [];
  readonly trace: string[] = [];
  /** All requests for the writer, conditional or not. */
  claims = 0;
  /** A backup has taken the place of the store. */
  restored = false;
  readonly #start = Date.now();

  note(line: string): void {
    this.trace.push(`${Date.now() - this.#start} ms ${line}`);
  }

  /** The prompts so far may have been lost with the history, or be run again. Later ones may not. */
  noteRestore(): void {
    this.note("a backup is restored");
    this.restored = true;
    for (const prompt of this.prompts.values()) prompt.beforeRestore = true;
  }

  fault(line: string): void {
    this.note(`FAULT ${line}`);
    this.faults.push(line);
  }

  /** A message's final text replaces its chunks, so at rest a doubled chunk would not show. */
  saw(sessionId: string, { entries, entryKeys }: SessionState): void {
    const byKey = this.texts.get(sessionId) ?? new Map<string, Set<string>>();
    this.texts.set(sessionId, byKey);
    entries.forEach((entry, index) => {
      if (!("final" in entry) || entry.final) return;
      const key = entryKeys[index]!;
      byKey.set(key, (byKey.get(key) ?? new Set<string>()).add(entry.text));
    });
  }
}
