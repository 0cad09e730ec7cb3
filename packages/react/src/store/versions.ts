/** Each version is a session of its own, while its user sees one conversation. This ties them together. */
import type { Conversation, SessionPart } from "#engine";
import { listOf, type SessionUpdate } from "#protocol";
import type { Plugin } from "./feature.js";

type Notes = Conversation["host"]["notes"];

/** Empty for a session that is not known to have other versions. */
export function conversationOf(notes: Notes, sessionId: string): string {
  return notes.get(`conversation:${sessionId}`);
}

/** It is stored, so that it is known before a version has loaded, also after a reload. */
export function noteVersions(notes: Notes, conversationId: string, sessionIds: string[]): void {
  for (const id of sessionIds) notes.set(`conversation:${id}`, conversationId);
}

export function conversations(): Plugin {
  return { Part: VersionListener };
}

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
    noteVersions(host.notes, update.conversationId, [id, ...others]);
  }
}
