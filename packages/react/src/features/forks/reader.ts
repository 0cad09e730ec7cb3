/** What a page knows of the versions of a conversation, also before it has the code that makes one. */
import {
  foldingAsides,
  userKey,
  type Aside,
  type Conversation,
  type Feed,
  type SessionPart,
} from "#engine";
import { listOf, type SessionUpdate } from "#protocol";
import type { Plugin } from "../../store/feature.js";
import { noteConversation } from "../../store/storage.js";
import type { ForksEntryInfo, Versions } from "./api.js";

export default function versions(): Plugin {
  return { Part: VersionListener, entryInfo };
}

function entryInfo(feed: Feed, key: string): ForksEntryInfo {
  const known = annotationsIn(feed);
  return {
    versions: known.versions.get(key) ?? null,
    canEdit: known.editable.has(key),
    canRegenerate: known.ends.has(key),
  };
}

/** What a feed's asides say about its entries, by entry key. */
class Annotations {
  readonly editable = new Set<string>();
  /** The last entry of what followed from each editable prompt. */
  readonly ends = new Set<string | null>();
  versions = new Map<string, Versions>();
  /** Undefined until an editable prompt has been loaded, and null until its first turn has ended. */
  #lastEnd: string | null | undefined;

  hear({ update, afterKey }: Aside, { sessionId }: Feed): void {
    if (update.sessionUpdate === "cursor_update") {
      if (update.anchor?.type !== "user_message" || !update.capabilities?.fork) return;
      this.editable.add(userKey(update.anchor.messageId));
      this.#lastEnd = null;
    } else if (update.sessionUpdate === "state_update" && this.#lastEnd !== undefined) {
      this.ends.delete(this.#lastEnd);
      this.ends.add((this.#lastEnd = afterKey));
    } else if (update.sessionUpdate === "_tantra_acp_versions") {
      this.versions = new Map(
        listOf(update.prompts).map(({ messageId, messageIds, sessionIds, toolsRan }) => [
          userKey(messageId),
          {
            sessionIds,
            keys: listOf(messageIds).map((id) => id && userKey(id)),
            index: sessionIds.indexOf(sessionId),
            toolsRan,
          },
        ]),
      );
    }
  }
}

const annotationsIn = /* @__PURE__ */ foldingAsides(Annotations);

/** Each version is a session of its own, while its user sees one conversation. This ties them together. */
class VersionListener implements SessionPart {
  readonly #session: Conversation;
  #unread: SessionUpdate | undefined;

  constructor(session: Conversation) {
    this.#session = session;
    for (const { update } of session.feed.asides) this.hear(update);
  }

  hear(update: SessionUpdate): void {
    if (update.sessionUpdate === "_tantra_acp_versions") this.#unread = update;
  }

  // Not in the constructor, which can run while a component renders.
  advance(): void {
    const update = this.#unread;
    if (update?.sessionUpdate !== "_tantra_acp_versions") return;
    this.#unread = undefined;
    const { id, host } = this.#session;
    const others = listOf(update.prompts).flatMap(({ sessionIds }) => sessionIds);
    noteConversation(host.notes, update.conversationId, [id, ...others]);
  }
}
