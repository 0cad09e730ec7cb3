export type * from "../journal/events.js";
export type { ClientCall, ConfigValue, SessionHeader } from "../journal/header.js";
export { newHeader } from "../journal/header.js";
export { listedStatusOf, NO_ACTIVITY } from "../journal/listings.js";
export type { Listing, ListingQuery, ListPlace } from "../journal/listings.js";
export { callTopic, entryTopicOf, isDelta, isPart, usageTopic } from "../journal/outline.js";
export { pagedOutline, type OutlineQuery } from "../journal/outline.js";
export { matchesAny, StoreDamagedError, UnavailableError } from "../journal/store.js";
export type { TreeChange, TreeRecord } from "../journal/store.js";
export { isUnread } from "./commits/activity.js";
export type * from "./agent.js";
export type { RememberedAnswer } from "./allowances.js";
export { agentMessageOf, type AgentMessage } from "./family/agent-input.js";
export { acceptsOf, attachmentsOf, blocksIn, contentOf, storedFileIds } from "./attachments.js";
export type { PromptCommand } from "./commands/commands.js";
export { PAGE_BYTES, PAGE_SIZE, pagedEvents } from "./commits/draft.js";
export { explained } from "./error-text.js";
export * from "./errors.js";
export { clip, PROMPT_TITLE_CHARACTERS, storable, storableResult } from "./limits.js";
export type { FileOptions, OutgoingFile } from "./files.js";
export type { ForkCommand } from "./forks/fork.js";
export { turnVersions } from "./forks/versions.js";
export type { Post, Task } from "./commands/host-commands.js";
export type { ClientRun } from "./commands/client-calls.js";
export type {
  AgentReply,
  CallEnding,
  CallRecord,
  InputMessage,
  Memo,
  Message,
} from "./messages.js";
export { SessionExistsError } from "./commits/journal.js";
export type { ErasureFilter } from "./commands/cleanup.js";
export type { RuntimeEvent } from "./reports/types.js";
export { REFUSALS } from "./turn/open-work.js";
export { isFamilyCall } from "./turn/samples.js";
export { declining, filling, responseTo, YES_OR_NO } from "./commands/responses.js";
export type { CloseOptions, RootOptions, RuntimeOptions } from "./core.js";
export { Runtime } from "./runtime.js";
export type { Writer } from "./commands/writer.js";
export type { CancelScope } from "./commands/cancel-targets.js";
export { answerableAsks, compareAskPlaces, type IndexedAsk } from "../journal/ask-index.js";
export type { AskAnswer, AskQuery, FoundAsk, PendingAsk } from "./pending-asks.js";
export { promptIn } from "../journal/events.js";
export { steeringFirst } from "../journal/header.js";
export { SLASH_COMMAND, type SteerCommand } from "./commands/steer.js";
