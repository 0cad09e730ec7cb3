export { AccessDeniedError, AcpServer, InvalidPromptError } from "./acp/index.js";
export type {
  AcpAccess,
  AcpAuth,
  AcpOperation,
  AcpServerOptions,
  Connection,
  RequestMeta,
  Transport,
} from "./acp/index.js";

export { fileOf, type ContentBlock, type FileInfo, type ResourceLink } from "#protocol";
export { askForm, askToVisit } from "./agents/shared/asks.js";
export type { FormSchema, FormValues } from "#protocol";
export type { Approval } from "./agents/shared/calls.js";
export type { FileEdit } from "./agents/shared/git-diff.js";
export { scenario, type ScenarioOptions } from "./agents/scripted/scenario.js";
export type * from "./agents/scripted/script.js";
export { demo } from "./dev/demo.js";

export { room, type RoomOptions } from "./room/room.js";

export { MemoryStore } from "./journal/memory-store.js";
export type { FileStore } from "./journal/files.js";
export type { Store } from "./journal/store.js";

export {
  AskDeclinedError,
  CommandConflictError,
  ConfigRefusedError,
  FamilyCallError,
  FileNotFoundError,
  FileRefusedError,
  ForkRefusedError,
  ModelBusyError,
  PublicError,
  QueueFullError,
  Runtime,
  RuntimeClosedError,
  SessionExistsError,
  SessionNotFoundError,
  StoreDamagedError,
  TurnEndedError,
  TurnInterruptedError,
  UnavailableError,
  WriterRequiredError,
} from "./runtime/index.js";
export type {
  Agent,
  AgentOutput,
  AgentReply,
  AgentSession,
  AskAnswer,
  AskQuery,
  AskRequest,
  AskResponse,
  CallEnding,
  CallRecord,
  CloseOptions,
  ErasureFilter,
  FileOptions,
  ForkCommand,
  HeaderPatch,
  Input,
  InputMessage,
  JournalEvent,
  LoggedEvent,
  Message,
  OutgoingFile,
  PendingAsk,
  Post,
  RuntimeEvent,
  RuntimeOptions,
  SessionHeader,
  Task,
  Turn,
  Writer,
} from "./runtime/index.js";
export type { Pacing } from "./runtime/agent.js";
export type { PromptCommand, RootOptions, TreeChange } from "./runtime/index.js";
export type { Logger } from "./support/logger.js";

export type {
  AcpControl,
  ReceivedAnswer,
  ReceivedPrompt,
  SeedOptions,
  TestServer,
  TestServerOptions,
  WireFrame,
} from "./testing/control.js";
export type { Recording } from "./testing/recording/format.js";
export { replay } from "./testing/recording/replay.js";
export { createTestServer } from "./testing/test-server.js";
