export { TantraAcpClient, type PendingPrompt } from "./client.js";
export { TantraAcpError, type TantraAcpErrorCode } from "./errors.js";
export type {
  ClientOptions,
  ClientState,
  ConnectionStatus,
  SessionStatus,
  Timing,
} from "./options.js";
export { fileOf, isPicture, isTextBlock } from "#protocol";
export type { PromptResult } from "./client-session.js";
export { askOf, type Ask } from "./transcript/ask.js";
export {
  addRequest,
  apply,
  empty,
  pendingRequest,
  removeRequest,
  reset,
} from "./transcript/reducer.js";
export { outcomeOf } from "./transcript/tool.js";
export { descendants, treeRunning } from "./transcript/tree.js";
export type {
  AgentRequest,
  Entry,
  MessageEntry,
  RosterEntry,
  SessionView,
  StatusEntry,
  TextEntry,
  ToolEntry,
  Transcript,
  UserEntry,
} from "./transcript/types.js";
export type {
  AgentState,
  AskMark,
  AskMessage,
  AskResult,
  Command,
  ConfigChoice,
  ConfigChoiceGroup,
  ConfigOption,
  ContentBlock,
  DataPart,
  ElicitationParams,
  FileChange,
  FileInfo,
  FileLimits,
  NewSessionResult,
  NoticeCode,
  OtherBlock,
  PermissionOption,
  PermissionParams,
  PlanEntry,
  PromptContext,
  QueuedPrompt,
  ResourceLink,
  ResumeResult,
  RoomMember,
  SessionInfo,
  SessionPage,
  SessionUpdate,
  Source,
  StopReason,
  TextBlock,
  ToolContent,
  ToolLocation,
  ToolOutcome,
  ToolStatus,
  UpdateKind,
  UpdateMeta,
  Usage,
  WebSocketLike,
  WriterMode,
  WriterReason,
} from "#protocol";
