import type { FormSchema, FormValues, PermissionOption } from "#protocol";

export interface Form {
  message: string;
  schema: FormSchema;
}

/**
 * There are three kinds, and any dialog can answer them. A form or a link comes on top of one:
 * a dialog that knows it shows that instead, and the others put the ask itself.
 */
export type AskRequest = (
  | {
      kind: "approval";
      title: string;
      body?: string;
      /** The agent's own answers, where it offers more than a yes and a no. */
      options?: PermissionOption[];
      /** The user may change the input of the call that this is about. */
      editable?: boolean;
      /** A web page that the user is asked to go to. Allowing says that they opened it. */
      url?: string;
    }
  | { kind: "choice"; title: string; options: string[] }
  | { kind: "free_text"; prompt: string }
) & { form?: Form };

export type AskResponse = (
  | {
      kind: "approval";
      allow: boolean;
      optionId?: string;
      /** Why it was denied. */
      reason?: string;
      /** What the call is to run with, if the user changed it. */
      input?: unknown;
    }
  | { kind: "choice"; selected: string }
  | { kind: "free_text"; text: string }
) & {
  /** The whole of the request's `form`. `selected` or `text` is then empty. */
  values?: FormValues;
  /** The user will not answer this question. `selected` or `text` is then empty. */
  declined?: true;
};
