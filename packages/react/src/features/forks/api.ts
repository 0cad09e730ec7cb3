import type { ContentBlock, PromptContext } from "#protocol";

export interface ForksSessionActions {
  /**
   * Makes a version in which a prompt reads otherwise, and resolves to that version's session id.
   * A string keeps the prompt's files. The promise is safe to ignore.
   */
  edit: (
    key: string,
    prompt: string | ContentBlock[],
    options?: { context?: PromptContext },
  ) => Promise<string>;
  /** As `edit`, with the same prompt: the one that an entry followed from, or else the last. */
  regenerate: (key?: string) => Promise<string>;
}

export const forksActionNames = ["edit", "regenerate"] as const;

/** An edit or a regeneration. `key` is that of the prompt. */
export type ForksAction = { kind: "fork"; key: string };

export interface ForksEntryInfo {
  /** On a prompt that has been edited or run again. */
  versions: Versions | null;
  /** It is a prompt that `edit` takes. */
  canEdit: boolean;
  /** It is the last entry of what followed from such a prompt: the place for Regenerate. */
  canRegenerate: boolean;
}

/** The versions of a conversation that part at a prompt. To switch, show another of the sessions. */
export interface Versions {
  /** Oldest first. */
  sessionIds: readonly string[];
  /** The key of this prompt in each of them. Null until its turn has started. */
  keys: readonly (string | null)[];
  /** Which of them this session is. */
  index: number;
  /** A tool ran in turns that one of them left behind, and nothing has undone it. */
  toolsRan: boolean;
}
