"use client";

export { AgentChat, type AgentChatProps, type ChatParts } from "./agent-chat.js";
export { AskDialog } from "./ask/ask-dialog.js";
export { Inbox, type InboxProps } from "./ask/inbox.js";
export { Composer, type ComposerProps } from "./composer/composer.js";
export { ConfigPicker } from "./composer/config-picker.js";
export { ContextMeter } from "./composer/context-meter.js";
export { PromptQueue } from "./composer/prompt-queue.js";
export { Attachments, type AttachmentsProps } from "./files/attachments.js";
export { defaultLabels, type Labels } from "./labels.js";
export { CodeBlock } from "./markdown/code-block.js";
export type { CodeBlockProps, FormulaProps, MarkdownComponents } from "./markdown/elements.js";
export { Markdown, type MarkdownProps } from "./markdown/markdown.js";
export {
  UiProvider,
  useLabels,
  type EntryProps,
  type EntryRenderers,
  type PartProps,
  type UiOptions,
} from "./options.js";
export { Allowances } from "./panels/allowances.js";
export { ConnectionBanner, Notices, TakeControl } from "./panels/banners.js";
export { Plan } from "./panels/plan.js";
export { Roster, type RosterProps } from "./panels/roster.js";
export { SessionList, type SessionListProps } from "./panels/session-list.js";
export type { SessionProps } from "./shared/session.js";
export { ToolCard } from "./tools/tool-card.js";
export type { ToolEntryOf, ToolRenderers } from "./tools/typed-cards.js";
export { defaultRenderers } from "./transcript/entries.js";
export { Transcript, type TranscriptProps } from "./transcript/transcript.js";
