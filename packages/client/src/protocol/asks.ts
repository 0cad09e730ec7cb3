import type { FormSchema, FormValues } from "./forms.js";

export interface PermissionOption {
  optionId: string;
  name: string;
  kind: "allow_once" | "allow_always" | "reject_once" | "reject_always";
}

/** The option that has the server allow the same tool from then on. See `Allowance`. */
export const ALWAYS_ALLOW = "_tantra_acp_always";

/** Takes `{ sessionId, allowanceId }`. It succeeds also if there is no such allowance. */
export const REVOKE_ALLOWANCE = "_tantra_acp/allowance/revoke";

/** A tool that runs without asking in this conversation, because this user chose "Always allow". */
export interface Allowance {
  id: string;
  tool: string;
}

export interface AnswerExtras {
  reason?: string;
  input?: unknown;
}

export type AskResult = (
  | { outcome: { outcome: "selected"; optionId: string } | { outcome: "cancelled" } }
  | { action: "accept"; content: FormValues }
  | { action: "decline" | "cancel" }
) & { _meta?: { "tantra-acp"?: AnswerExtras } };

/** Takes `AnswerAsk` and returns `AnswerReceipt`. It needs no writer, and no open session. */
export const ANSWER_ASK = "_tantra_acp/ask/answer";

export interface AnswerAsk {
  /** The session that asks: a root, or one of its descendants. */
  sessionId: string;
  askId: string;
  /** A lowercase UUID. A repeat under the same one gets the same receipt. */
  commandId: string;
  /** What the reply to the ask's request would be. */
  result: AskResult;
  /** An inbox entry's. After a restored backup, another ask can have the same id. */
  raisedAt?: string;
}

export interface AnswerReceipt {
  /** False if the ask is over. One that this user may not answer looks the same. */
  counted: boolean;
}

/** The id under which a client without the extensions gets a form's second and later questions. */
export function stepAskId(askId: string, step: number): string {
  return step === 0 ? askId : `${askId}/${step}`;
}

/** The id of the form that a question is a step of, or else the question's own. */
export function wholeAskId(askId: string): string {
  return askId.replace(/\/\d+$/, "");
}

/** An ask as the transcript keeps it. */
export type Question = { title: string; toolCallId?: string } & (
  | /** It has `options` if the agent offered its own. */
    { kind: "approval"; body?: string; options?: PermissionOption[] }
  | { kind: "choice" | "free_text" }
  | { kind: "form"; schema: FormSchema }
  | { kind: "link"; url: string }
);

/** An approval or a link has `allow`. A question has `text`, `values` or `declined`. */
export interface Answer {
  allow?: boolean;
  optionId?: string;
  reason?: string;
  /** The user changed the call's input. */
  edited?: boolean;
  /** What was picked or typed. */
  text?: string;
  values?: FormValues;
  declined?: boolean;
  /** Nobody answered before the deadline. It counts as a no. */
  expired?: boolean;
  /** Nobody clicked: a prompt that steers ended it. It counts as a no. */
  steered?: boolean;
  /** The user chose "Always allow". */
  remember?: boolean;
  /** Nobody clicked: an earlier "Always allow" of this user covered it. */
  remembered?: boolean;
  /** The `submittedBy` of whoever answered. */
  by?: string;
}
