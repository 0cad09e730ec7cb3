"use client";

export { AcpProvider, type AcpProviderProps } from "./hooks/provider.js";
export { useAcpStore } from "./hooks/store.js";
export { useConnection } from "./hooks/connection.js";
export { useDraft, type SetDraft } from "./hooks/draft.js";
export { Entries, type EntriesProps, type EntryRowProps } from "./hooks/entries.js";
export { useEntry, useEntryInfo } from "./hooks/entry.js";
export { usePendingAsk, useRoster, useSession } from "./hooks/session.js";
export { createAcpStore } from "./store/whole-store.js";
export type * from "./store/index.js";
export type { Connection, Session } from "./store/types.js";
export * from "./features/hooks.js";
