export { createAcpStore } from "./whole-store.js";
export type {
  AskRecord,
  Compaction,
  CreateOptions,
  MemberUsage,
  Notice,
  OutboxItem,
  PendingAsk,
  RosterItem,
  SendOptions,
  SessionPhase,
} from "#engine";
export type {
  AcpState,
  AcpStore,
  AcpStoreOptions,
  Action,
  ConnectionState,
  EntryInfo,
  PendingAction,
  SessionActions,
  SessionState,
  StorageLike,
  StoreTiming,
} from "./types.js";
export type { ListedStatus, ListFilter } from "#protocol";
export type * from "../features/index.js";
