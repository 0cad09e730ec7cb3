export { TantraAcpClient, type PendingPrompt } from "./client.js";
export { TantraAcpError, type TantraAcpErrorCode } from "./errors.js";
export type {
  ClientOptions,
  ClientState,
  ConnectionStatus,
  SessionStatus,
  SignIn,
  Timing,
} from "./options.js";
export { fileOf, formatBytes, isKnownBlock, isPicture, isTextBlock } from "#protocol";
export type { PromptResult } from "./client-session.js";
export { checkForm, choicesOf, numbersIn, readNumber } from "#protocol";
export { askOf } from "./transcript/ask.js";
export type { Ask, AskAnswer, Verdict } from "./transcript/ask.js";
export { addRequest, empty, pendingRequest, removeRequest, reset } from "./transcript/reducer.js";
export { apply } from "./transcript/replay-guard.js";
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
  Answer,
  AskMark,
  AskMessage,
  AskResult,
  SlashCommand,
  ConfigChoice,
  ConfigChoiceGroup,
  ConfigOption,
  ContentBlock,
  DataPart,
  ElicitationParams,
  FileChange,
  FormChoice,
  FormField,
  FormProblem,
  FormSchema,
  FormValue,
  FormValues,
  FileInfo,
  FileLimits,
  KnownBlock,
  NewSessionResult,
  NoticeCode,
  NumberProblem,
  OtherBlock,
  PermissionOption,
  PermissionParams,
  PlanEntry,
  PromptContext,
  Question,
  QueuedPrompt,
  Rights,
  ResourceLink,
  ResumeResult,
  RoomMember,
  SessionInfo,
  SessionPage,
  SessionUpdate,
  Source,
  StopReason,
  TerminalInfo,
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
