import type { FormSchema, FormValues } from "./forms.js";
import type { SessionUpdate } from "./updates.js";

export interface PermissionOption {
  optionId: string;
  name: string;
  kind: "allow_once" | "allow_always" | "reject_once" | "reject_always";
}

/** With the extensions, every ask has these, if only as an empty object. */
export interface AskExtras {
  /** In a room, the id of the member that asks. */
  author?: string;
  /** The answer may replace the input of the call. */
  editable?: boolean;
  /** For a session that was opened at its recent part: the call, which may be on an earlier page. */
  call?: SessionUpdate[];
  /** The page that the user is asked to go to. */
  url?: string;
  /** `requestedSchema` is a whole form, and not the one field of a choice or a text. */
  form?: true;
}

export interface AnswerExtras {
  reason?: string;
  input?: unknown;
}

interface AskParams {
  /** The session that asks: the root, or one of its descendants. */
  sessionId: string;
  _meta?: { tantra?: { askId?: string }; "tantra-acp"?: AskExtras };
}

export interface PermissionParams extends AskParams {
  title: string;
  description?: string | null;
  subject?: { type: "tool_call"; toolCall: { toolCallId: string } } | null;
  options: PermissionOption[];
}

export interface ElicitationParams extends AskParams {
  mode: "form";
  message: string;
  toolCallId?: string;
  requestedSchema: FormSchema;
}

/** A question from the agent, as the request that carries it. */
export type AskMessage =
  | { method: "session/request_permission"; params: PermissionParams }
  | { method: "elicitation/create"; params: ElicitationParams };

export type AskResult = (
  | { outcome: { outcome: "selected"; optionId: string } | { outcome: "cancelled" } }
  | { action: "accept"; content: FormValues }
  | { action: "decline" | "cancel" }
) & { _meta?: { "tantra-acp"?: AnswerExtras } };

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
  /** The `submittedBy` of whoever answered. */
  by?: string;
}
