/** What `policy` would say to a user's acts, so that a page shows only the controls that work. */
import type { Rights } from "#protocol";
import type { SessionHeader } from "../runtime/index.js";
import { AccessDeniedError, type AcpOperation, type RequestMeta } from "./hooks.js";
import type { Peer } from "./peer.js";

/** This only hides a control, so a hook that fails hides none. The act itself then fails, and is logged. */
export function wouldAllow(
  peer: Peer,
  operation: AcpOperation,
  root: SessionHeader,
  meta: RequestMeta,
): Promise<boolean> {
  return peer.allows({ operation, root, actor: root, meta, preview: true }).catch(() => true);
}

async function rightsIn(peer: Peer, root: SessionHeader, meta: RequestMeta): Promise<Rights> {
  const may = (operation: AcpOperation, on = root): Promise<boolean> =>
    wouldAllow(peer, operation, on, meta);
  const mayMakeFork = peer.scope(meta).then(
    (scope) => may("new", { ...root, metadata: { ...root.metadata, ...scope } }),
    (error: unknown) => !(error instanceof AccessDeniedError),
  );
  const [writes, prompts, cancels, makesFork, configure, rename, deletes] = await Promise.all([
    may("claim_writer"),
    may("prompt"),
    may("cancel"),
    mayMakeFork,
    may("set_model"),
    may("rename"),
    may("delete"),
  ]);
  return {
    prompt: writes && prompts,
    cancel: writes && cancels,
    fork: prompts && makesFork,
    configure,
    rename,
    delete: deletes,
  };
}

/** One connection's rights in an open root. */
export class RightsWatch {
  /** Undefined for a client that does not speak the extensions. */
  can: Rights | undefined;
  meta: RequestMeta = {};
  readonly #peer: Peer;
  #judged: { metadata: string; status: string } | undefined;

  constructor(peer: Peer) {
    this.#peer = peer;
  }

  /**
   * `policy` may refuse an act only while the agent works. So after a refusal, a new status is
   * judged again.
   */
  isStale({ metadata, status }: SessionHeader): boolean {
    const isLimited = Object.values(this.can ?? {}).includes(false);
    const judged = this.#judged;
    return judged?.metadata !== JSON.stringify(metadata) || (isLimited && judged.status !== status);
  }

  /** Asks `policy` again, and says whether the rights have changed. It never rejects. */
  async judge(root: SessionHeader): Promise<boolean> {
    const judged = (this.#judged = {
      metadata: JSON.stringify(root.metadata),
      status: root.status,
    });
    if (!this.#peer.extended) return false;
    const can = await rightsIn(this.#peer, root, this.meta);
    if (judged !== this.#judged || JSON.stringify(can) === JSON.stringify(this.can)) return false;
    this.can = can;
    return true;
  }
}
