import type { FormSchema, FormValues, PermissionOption } from "#protocol";

/** What an agent can ask its user. */
export type AskRequest =
  | {
      kind: "approval";
      title: string;
      body?: string;
      /** The agent's own answers, where it offers more than a yes and a no. */
      options?: PermissionOption[];
      /** The user may change the input of the call that this is about. */
      editable?: boolean;
      /** The turn's user may allow the tool of that call for the rest of the conversation. */
      remember?: boolean;
    }
  | { kind: "choice"; title: string; options: string[] }
  | { kind: "free_text"; prompt: string }
  | { kind: "form"; title: string; schema: FormSchema }
  /** A web page that the user is asked to open. */
  | { kind: "link"; title: string; url: string };

export type AskResponse =
  /** A yes or a no: to an approval, or to a link, where yes means that the page was opened. */
  | {
      kind: "approval";
      allow: boolean;
      optionId?: string;
      /** Why it was denied. */
      reason?: string;
      /** What the call is to run with, if the user changed it. */
      input?: unknown;
      /** The user chose "Always allow". */
      remember?: boolean;
      /** Nobody clicked: this is the id of the ask at which the same user chose "Always allow". */
      rememberedFrom?: string;
      /** Nobody answered before the deadline. `allow` is then false. */
      expired?: true;
      /** Nobody clicked: a prompt that steers ended it. `allow` is then false. */
      steered?: true;
    }
  | { kind: "choice"; selected: string }
  | { kind: "free_text"; text: string }
  | { kind: "form"; values: FormValues }
  /** The user will not answer a choice, a text or a form. `turn.ask` throws `AskDeclinedError`. */
  | { kind: "declined"; expired?: true; steered?: true };
