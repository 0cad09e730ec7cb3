import { TantraAcpError } from "tantra-acp/client";
import type { Attachments, Conversation } from "#engine";
import type { ContentBlock } from "#protocol";
import { ACTION_NAMES } from "../features/additions.js";
import type { Core, Plugin } from "./feature.js";
import { linkFor, uploadUri } from "./upload-links.js";

export type AnyAction = (session: Conversation, ...args: unknown[]) => Promise<unknown>;

export interface OnDemand extends Plugin {
  /** Installs every feature, and opens no session until `then` has heard whether their code came. */
  loadFirst(then: (error?: TantraAcpError) => void): void;
  readonly delaysSessions: boolean;
}

/**
 * Stands in for the features in a store that no hook has given them, and loads them at their first
 * use. So an app that only streams and answers never fetches their code.
 */
export function onDemand(core: Core): OnDemand {
  /** The links of the files that wait for their feature, or why that has not come. */
  const waiting = new Map<ContentBlock, TantraAcpError | undefined>();
  let delays = 0;
  let wantsRecent = core.options.history === "recent";

  async function load(): Promise<void> {
    try {
      const { FEATURES } = await import("../features/index.js");
      for (const feature of FEATURES) core.install(feature);
    } catch (cause) {
      throw missing(cause);
    }
  }

  function loadFirst(then: (error?: TantraAcpError) => void): void {
    const settle = (error?: TantraAcpError): void => {
      delays--;
      then(error);
      core.changed();
    };
    delays++;
    load().then(() => settle(), settle);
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

  const actions: Record<string, AnyAction> = {};
  for (const name of ACTION_NAMES) {
    actions[name] = (session, ...args) => {
      const result = load().then(() => {
        const action = core.find<unknown>((plugin) => plugin.actions?.[name]) as AnyAction;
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
    // If the code cannot be fetched, sessions open whole.
    if (wantsRecent && !core.find((plugin) => plugin.history))
      loadFirst((error) => error && core.report(error));
    wantsRecent = false;
  }

  return {
    loadFirst,
    attachments,
    actions,
    update,
    get delaysSessions() {
      return delays > 0;
    },
  };
}

function missing(cause?: unknown): TantraAcpError {
  const message = "This page could not load the code for that. Reload it, and try again.";
  return new TantraAcpError("not_loaded", message, { cause });
}
