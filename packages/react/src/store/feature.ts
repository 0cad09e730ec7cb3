/** How a feature plugs into a store. docs/internals/development.md has an example. */
import type { Attachments, Conversation, ConversationHost, NewChat, PartClass } from "#engine";
import type { Feed, Reviver } from "#engine";
import type { HistoryMode } from "#protocol";
import type { TabStorage } from "./storage.js";
import type { AcpState, AcpStore, AcpStoreOptions, EntryInfo, SessionActions } from "./types.js";

/** What a feature is given. It belongs to one user. */
export interface Core extends ConversationHost {
  readonly options: AcpStoreOptions;
  readonly notes: TabStorage;
  readonly newChat: NewChat;
  /** For good. */
  isClosed(): boolean;
  conversation(sessionId: string): Conversation;
  /** Every session that the store knows, and the chat that has none yet. */
  conversations(): Conversation[];
  /** The sessions that the page shows. */
  retainedIds(): string[];
  /** Plugs a feature in, unless it is in already. */
  install<Made extends Plugin>(feature: Feature<Made>): Made;
  /** What the latest plugin that has such a thing has. */
  find<Value>(pick: (plugin: Plugin) => Value | undefined): Value | undefined;
}

/** What a feature adds. Each member is optional. */
export interface Plugin {
  /** Is made for each session, and hears its updates. */
  readonly Part?: PartClass;
  /** Actions of a session. Each is given the session, and then its caller's arguments. */
  readonly actions?: {
    [Name in keyof SessionActions]?: (
      session: Conversation,
      ...args: Parameters<SessionActions[Name]>
    ) => ReturnType<SessionActions[Name]>;
  };
  /** Makes its commands again after a reload, by their kind. */
  readonly revivers?: Record<string, Reviver>;
  readonly attachments?: Attachments;
  /** How much of their history sessions open with. */
  readonly history?: HistoryMode;
  /** Members of the store. */
  readonly members?: Partial<AcpStore>;
  /** While true, the store stays connected. */
  readonly busy?: boolean;
  /** As `busy`, and also after its last provider has unmounted. */
  readonly mustFinish?: boolean;
  /** Does what has become due, once for each burst of changes. */
  update?(): void;
  /** Its fields of the store's state. What has not changed since `old` must keep its identity. */
  state?(old: AcpState): Partial<AcpState>;
  /** Its fields of what `useEntryInfo` gives. Only the plugin in a feature's `reader.ts` is asked. */
  entryInfo?(feed: Feed, key: string): Partial<EntryInfo>;
  /** Hears the server's notifications that are no updates of a session. */
  notified?(method: string, params: Record<string, unknown>): void;
  /** The network, or the user, is back. */
  woken?(): void;
}

export type Feature<Made extends Plugin = Plugin> = (core: Core) => Made;
