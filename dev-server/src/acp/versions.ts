import type { SessionUpdate } from "#protocol";
import { turnVersions, type SessionHeader } from "../runtime/index.js";
import type { AcpOperation, RequestMeta } from "./hooks.js";
import type { Peer } from "./peer.js";

/**
 * A root, and those of its other versions on which policy allows an operation, oldest first.
 * To a client that does not know of versions, each is a session of its own.
 */
export async function allowedVersions(
  peer: Peer,
  root: SessionHeader,
  operation: AcpOperation,
  meta: RequestMeta,
): Promise<SessionHeader[]> {
  if (!peer.extended) return [root];
  const allowed: SessionHeader[] = [];
  for (const version of await peer.host.runtime.versions(root)) {
    if (version.id === root.id) allowed.push(root);
    else if (await peer.allows({ operation, root: version, actor: version, meta }))
      allowed.push(version);
  }
  return allowed;
}

export async function otherVersions(
  ...[peer, root, ...access]: Parameters<typeof allowedVersions>
): Promise<SessionHeader[]> {
  return (await allowedVersions(peer, root, ...access)).filter(({ id }) => id !== root.id);
}

/** Tells a connection when the versions of one root's turns differ from what it last heard. */
export class VersionNews {
  readonly #peer: Peer;
  #stamp: string | undefined;

  constructor(peer: Peer) {
    this.#peer = peer;
  }

  /** Undefined if the versions have not changed. A session that was never forked costs no read. */
  async updateFor(root: SessionHeader): Promise<SessionUpdate | undefined> {
    const { versionChanges, branches } = root;
    const stamp =
      versionChanges || branches ? `${versionChanges} ${branches?.at(-1)?.turnId}` : undefined;
    if (stamp === this.#stamp || !this.#peer.extended) return undefined;
    const turns = turnVersions(root, await allowedVersions(this.#peer, root, "resume", {}));
    this.#stamp = stamp;
    return {
      sessionUpdate: "_tantra_acp_versions",
      conversationId: root.conversationId ?? root.id,
      prompts: turns.map(({ turnId, turnIds, ...versions }) => ({
        messageId: turnId,
        messageIds: turnIds,
        ...versions,
      })),
    };
  }
}
