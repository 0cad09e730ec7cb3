"use client";

export { AcpProvider, useAcpStore, type AcpProviderProps } from "./hooks/provider.js";
export { useClientTool } from "./hooks/client-tool.js";
export type { ClientToolContext, ClientToolHandler } from "#engine";
export { useConnection, useSessions } from "./hooks/connection.js";
export { useDraft, type SetDraft } from "./hooks/draft.js";
export { Entries, type EntriesProps, type EntryRowProps } from "./hooks/entries.js";
export { useEntry, useEntryInfo } from "./hooks/entry.js";
export { useFiles } from "./hooks/files.js";
export { usePendingAsk, useRoster, useSession } from "./hooks/session.js";
export { createAcpStore } from "./store/users.js";
export type * from "./store/index.js";
export type { Connection, Session, SessionList } from "./store/types.js";
