import { listOf, type SessionUpdate } from "#protocol";
import { entryKey } from "../transcript/entries.js";

/** The versions of a conversation that part at a prompt. To switch, show another of the sessions. */
export interface Versions {
  /** Oldest first. */
  sessionIds: readonly string[];
  /** Which of them this session is. */
  index: number;
  /** A tool ran in turns that one of them left behind, and nothing has undone it. */
  toolsRan: boolean;
}

/** Where a session can be forked, and where it has been. Prompts are known by their entry keys. */
export class ForkPoints {
  readonly cursors = new Map<string, string>();
  versions: ReadonlyMap<string, Versions> = new Map();
  /** For each prompt, the last entry of the turns that followed from it. */
  readonly #endOf = new Map<string | null, string | null>();
  readonly ends = new Set<string | null>();
  /** Null if it is on a page that is not loaded. */
  #lastPrompt: string | null = null;

  hearCursor({ cursorId, anchor, capabilities }: SessionUpdate<"cursor_update">): void {
    if (anchor?.type !== "user_message" || !capabilities?.fork) return;
    this.#lastPrompt = entryKey({ kind: "user", id: anchor.messageId });
    this.cursors.set(this.#lastPrompt, cursorId);
  }

  hearVersions({ prompts }: SessionUpdate<"_tantra_acp_versions">, sessionId: string): void {
    this.versions = new Map(
      listOf(prompts).map(({ messageId: id, sessionIds, toolsRan }) => [
        entryKey({ kind: "user", id }),
        { sessionIds, index: sessionIds.indexOf(sessionId), toolsRan },
      ]),
    );
  }

  /** A turn has ended with this entry, or with one above the loaded ones. */
  hearEnd(key: string | null, prompt = this.#lastPrompt): void {
    this.ends.delete(this.#endOf.get(prompt) ?? null);
    this.#endOf.set(prompt, key);
    if (prompt !== null) this.ends.add(key);
  }

  /** `above` is the last entry of the page. */
  prepend(page: ForkPoints, above: string | null): void {
    const unplaced = this.#endOf.get(null);
    this.#endOf.delete(null);
    for (const [prompt, cursorId] of page.cursors) this.cursors.set(prompt, cursorId);
    for (const [prompt, key] of page.#endOf) this.hearEnd(key, prompt);
    if (unplaced !== undefined) this.hearEnd(unplaced ?? above, page.#lastPrompt);
    this.#lastPrompt ??= page.#lastPrompt;
  }
}
