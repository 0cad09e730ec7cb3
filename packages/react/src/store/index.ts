export { createAcpStore } from "./store.js";
export type {
  Action,
  Compaction,
  EntryInfo,
  Notice,
  OutboxItem,
  PendingAction,
  PendingAsk,
  RosterItem,
  SessionActions,
  SessionPhase,
  SessionSnapshot,
  SessionState,
} from "#engine";
export type {
  AcpState,
  AcpStore,
  AcpStoreOptions,
  ConnectionState,
  SessionListActions,
  SessionListState,
  StorageLike,
  StoreTiming,
} from "./types.js";
