import { TantraAcpError } from "tantra-acp/client";
import type { Attachments, Conversation } from "#engine";
import type { ContentBlock } from "#protocol";
import type { Core, Plugin } from "./feature.js";
import { linkFor, uploadUri } from "./upload-links.js";

type Action = (session: Conversation, ...args: unknown[]) => Promise<unknown>;

/** The actions that `useSession` has before their features are loaded. */
const ACTIONS = ["edit", "regenerate", "steer", "loadEarlier"] as const;

export interface OnDemand extends Plugin {
  /** Installs every feature. It rejects if their code cannot be fetched, and can be called again. */
  load(): Promise<void>;
  /** Sessions must not open yet, because the feature that decides how much they load is on its way. */
  readonly delaysSessions: boolean;
}

/**
 * Stands in for the features in a store that no hook has given them, and loads them at their first
 * use. So an app that only streams and answers never fetches their code.
 */
export function onDemand(core: Core): OnDemand {
  /** The links of the files that wait for their feature, or why that has not come. */
  const waiting = new Map<ContentBlock, TantraAcpError | undefined>();
  let paging: "unasked" | "loading" | "settled" = "unasked";

  async function load(): Promise<void> {
    try {
      for (const feature of Object.values(await import("../features/index.js")))
        core.install<Plugin>(feature);
    } catch (cause) {
      throw missing(cause);
    }
  }

  function attach(given: File | ContentBlock): ContentBlock {
    const link = linkFor(given);
    if (!uploadUri(link)) return link;
    waiting.set(link, undefined);
    const settle = (error?: TantraAcpError): void => {
      if (!waiting.has(link)) return;
      if (core.attachments === attachments) waiting.set(link, error ?? missing());
      else if (waiting.delete(link)) core.attachments.attach(link);
      for (const session of core.conversations()) session.changed();
    };
    load().then(() => settle(), settle);
    return link;
  }

  const attachments: Attachments = {
    attach,
    resolve: (content) =>
      content.some(uploadUri) ? content.map((block) => waiting.get(block)).find(Boolean) : content,
    retry: (content) => content.forEach(attach),
    release: (content) => content.forEach((block) => waiting.delete(block)),
  };

  const actions: Record<string, Action> = {};
  for (const name of ACTIONS) {
    actions[name] = (session, ...args) => {
      const result = load().then(() => {
        const action = core.find((plugin) => plugin.actions?.[name]) as Action;
        if (action === actions[name]) throw missing();
        return action(session, ...args);
      });
      result.catch(
        (error: TantraAcpError) => error.code === "not_loaded" && session.showFailure(error),
      );
      return result;
    };
  }

  function update(): void {
    if (paging !== "unasked" || core.options.history !== "recent") return;
    paging = core.find((plugin) => plugin.history) ? "settled" : "loading";
    if (paging === "settled") return;
    // If the code cannot be fetched, sessions open whole.
    void load()
      .catch(core.report)
      .then(() => {
        paging = "settled";
        core.changed();
      });
  }

  return {
    load,
    attachments,
    actions,
    update,
    get delaysSessions() {
      return paging === "loading";
    },
  };
}

function missing(cause?: unknown): TantraAcpError {
  const message = "This page could not load the code for that. Reload it, and try again.";
  return new TantraAcpError("not_loaded", message, { cause });
}
