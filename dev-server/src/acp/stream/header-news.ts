import type { SessionUpdate } from "#protocol";
import type { SessionHeader } from "../../runtime/index.js";
import type { Peer } from "../peer.js";

export function infoUpdate({
  title,
  updatedAt,
}: SessionHeader): SessionUpdate<"session_info_update"> {
  return { sessionUpdate: "session_info_update", title: title ?? undefined, updatedAt };
}

/** Tells a connection when a root's title or options differ from what it last heard. */
export class HeaderNews {
  readonly #peer: Peer;
  #title: string | null = null;
  #options = "";
  #optionsRevision = 0;
  #ownChanges = 0;

  constructor(peer: Peer) {
    this.#peer = peer;
  }

  /** The client has this header from a snapshot. */
  knows(root: SessionHeader): void {
    this.#title = root.title;
    this.knowsOptions(root);
  }

  /** The client has this header's options from a response. */
  knowsOptions(root: SessionHeader): void {
    this.#options = JSON.stringify(this.#peer.configOptions(root));
    this.#optionsRevision = root.revision;
  }

  /** The client learns of its own change from the response, so no options are told until then. */
  async withholdingOptions(change: () => Promise<SessionHeader>): Promise<SessionHeader> {
    this.#ownChanges++;
    try {
      const changed = await change();
      this.knowsOptions(changed);
      return changed;
    } finally {
      this.#ownChanges--;
    }
  }

  tell(root: SessionHeader): void {
    if (root.title !== this.#title) {
      this.#title = root.title;
      this.#peer.update(root.id, { ...infoUpdate(root), title: root.title });
    }
    if (this.#ownChanges > 0 || root.revision <= this.#optionsRevision) return;
    const before = this.#options;
    this.knowsOptions(root);
    if (this.#options === before) return;
    const configOptions = this.#peer.configOptions(root);
    this.#peer.update(root.id, { sessionUpdate: "config_option_update", configOptions });
  }
}
