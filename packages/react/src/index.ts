"use client";

export { AcpProvider, useAcpStore, type AcpProviderProps } from "./hooks/provider.js";
export { useConnection, useSessions } from "./hooks/connection.js";
export { useEntry, useEntryInfo } from "./hooks/entry.js";
export { usePendingAsk, useRoster, useSession } from "./hooks/session.js";
export { createAcpStore } from "./store/store.js";
export type {
  AcpState,
  AcpStore,
  AcpStoreOptions,
  Compaction,
  Connection,
  ConnectionState,
  EntryInfo,
  Notice,
  OutboxItem,
  PendingAsk,
  RosterItem,
  Session,
  SessionActions,
  SessionList,
  SessionListActions,
  SessionListState,
  SessionPhase,
  SessionState,
  StorageLike,
  StoreTiming,
} from "./store/types.js";
