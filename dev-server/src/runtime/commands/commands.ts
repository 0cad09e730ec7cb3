import type { ConfigOption } from "#protocol";
import type { AskResponse, Input } from "../../journal/events.js";
import { queuedLength, type SessionHeader } from "../../journal/header.js";
import type { HeaderPatch } from "../agent.js";
import { storedFileIds } from "../attachments.js";
import { listBacklog } from "./backlog.js";
import { cancelTargets, type CancelScope } from "./cancel-targets.js";
import type { Draft } from "../commits/draft.js";
import { QueueFullError } from "../errors.js";
import { clip, MAX_TITLE_CHARACTERS, requireRoomInHeader } from "../limits.js";

// Clients are sent the whole queue on each change, so it must stay small enough to send.
const MAX_QUEUED_INPUTS = 1000;
const MAX_QUEUED_CHARACTERS = 16 * 1024 * 1024;

export interface Command {
  /** Repeating a command under the same id does nothing the second time. */
  commandId: string;
  submittedBy?: string;
}

export interface PromptCommand extends Command, Pick<Input, "text" | "content" | "context"> {}

export interface CancelCommand extends Command {
  /** Without one, it hits all the work of the tree. */
  scope?: CancelScope;
}

export interface PromptReceipt {
  /** An earlier attempt was stored, and this one changed nothing. */
  duplicate: boolean;
  /** The end of the root's journal. The prompt was queued at or before it. */
  lastSeq: number;
}

export interface AnswerCommand extends Command {
  /** The session that asks. */
  sessionId: string;
  askId: string;
  response: AskResponse;
}

export function inputOf({ text, content, context, submittedBy }: PromptCommand): Input {
  return { text, origin: "user", submittedBy, content, context };
}

export async function prompt(
  draft: Draft,
  commandId: string,
  input: Input,
): Promise<PromptReceipt> {
  const queued = await enqueue(draft, commandId, input);
  if (queued) draft.holdFiles(draft.tree.rootId, storedFileIds(input.content ?? []));
  return { duplicate: !queued, lastSeq: (await draft.root()).lastSeq };
}

/** False for a duplicate. */
export async function enqueue(draft: Draft, commandId: string, input: Input): Promise<boolean> {
  // A retry is the same command, also if a deploy has changed how it is shown.
  const { shown: _shown, ...sent } = input;
  if (!(await draft.admit(commandId, ["input", sent]))) return false;
  const root = await draft.root();
  requireRoomInQueue(root, queuedLength(input));
  await listBacklog(draft, root);
  draft.append(root, { type: "input_queued", commandId, input });
  return true;
}

export function requireRoomInQueue({ inbox, backlog }: SessionHeader, added: number): void {
  const count = inbox.length + (backlog?.count ?? 0);
  const characters = inbox.reduce(
    (sum, { length }) => sum + length,
    added + (backlog?.length ?? 0),
  );
  if (count < MAX_QUEUED_INPUTS && characters <= MAX_QUEUED_CHARACTERS) return;
  throw new QueueFullError(
    `A queue holds at most ${MAX_QUEUED_INPUTS} inputs and ${MAX_QUEUED_CHARACTERS} characters`,
  );
}

/** False if the prompt is not in the queue. */
export async function withdraw(draft: Draft, commandId: string): Promise<boolean> {
  if (!(await queuedPrompt(draft, commandId))) return false;
  draft.append(await draft.root(), { type: "input_withdrawn", commandId });
  return true;
}

/** Nothing, if it is not in the queue, or is not a person's. */
export async function queuedPrompt(draft: Draft, commandId: string): Promise<Input | undefined> {
  const root = await draft.root();
  const queued = root.inbox.find((input) => input.commandId === commandId);
  const event = queued && (await draft.event(root.id, queued.seq));
  return event?.type === "input_queued" && event.input.origin === "user" ? event.input : undefined;
}

/** Drops the queued inputs of the whole tree, and marks its open turns for their worker to end. */
export async function cancel(draft: Draft, command: CancelCommand): Promise<void> {
  const { commandId, submittedBy, scope } = command;
  if (!(await draft.admit(commandId, ["cancel", submittedBy]))) return;
  const targets = await cancelTargets(draft, scope);
  const root = await draft.root();
  draft.append(root, { type: "cancellation_requested", commandId, targets, submittedBy });
  for (const [sessionId, ids] of Object.entries(targets)) {
    const session = await draft.session(sessionId);
    const { turn } = session;
    for (const id of ids) {
      if (id !== turn?.id) draft.append(session, { type: "input_withdrawn", commandId: id });
    }
    if (turn && ids.includes(turn.id))
      draft.update(session, { turn: { ...turn, cancelled: true } });
  }
}

export async function dropInbox(draft: Draft, session: SessionHeader): Promise<void> {
  await listBacklog(draft, session);
  for (const { commandId } of session.inbox) {
    draft.append(session, { type: "input_withdrawn", commandId });
  }
}

export function patch(draft: Draft, session: SessionHeader, changes: HeaderPatch): void {
  const { title = session.title, model = session.model, configOptions } = changes;
  const options = withValues(session.configOptions, changes.config);
  const fields = {
    title: title && clip(title, MAX_TITLE_CHARACTERS),
    model,
    configOptions:
      typeof configOptions === "function" ? configOptions(options) : (configOptions ?? options),
    config: merged(session.config, changes.config),
    metadata: merged(session.metadata, changes.metadata),
    memory: merged(session.memory, changes.memory),
  };
  requireRoomInHeader(fields);
  draft.update(session, fields);
}

function merged<T>(
  base: Record<string, T>,
  changes: Record<string, T | undefined> = {},
): Record<string, T> {
  const pairs = Object.entries({ ...base, ...changes });
  return Object.fromEntries(pairs.filter((pair): pair is [string, T] => pair[1] !== undefined));
}

function withValues(options: ConfigOption[], values: HeaderPatch["config"] = {}): ConfigOption[] {
  return options.map((option) => {
    const value = Object.hasOwn(values, option.configId) ? values[option.configId] : undefined;
    return value === undefined ? option : ({ ...option, currentValue: value } as ConfigOption);
  });
}
