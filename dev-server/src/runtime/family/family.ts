import type { CallRef } from "../../journal/events.js";
import { newHeader, type SessionHeader } from "../../journal/header.js";
import { deriveId } from "../../support/ids.js";
import { agentInput, type AgentMessage } from "./agent-input.js";
import { callAwaiting } from "./child-calls.js";
import { deferLastInput } from "../commands/backlog.js";
import { dropInbox, requireRoomInQueue } from "../commands/commands.js";
import type { Draft } from "../commits/draft.js";
import { FamilyCallError, QueueFullError } from "../errors.js";
import { clip, MAX_TITLE_CHARACTERS, MAX_UNFINISHED_CHILDREN } from "../limits.js";

/** A call by which an agent reaches its parent or a child. Each checks its rules before it writes. */
export interface FamilyCall extends CallRef {
  draft: Draft;
  caller: SessionHeader;
  turnId: string;
  /** Who the caller works for. The turn that the call starts inherits that. */
  user: string | undefined;
}

export interface Spawn {
  agent: string;
  input: string;
  name?: string;
  /** The agents that the caller may spawn. */
  declared: readonly string[];
  maxDepth: number;
  /** The `visibleTo` of the caller's input, which the child inherits. */
  visibleTo?: string[];
  /** The tool call that waits for the child. */
  forCall?: CallRef;
}

export async function spawn(call: FamilyCall, request: Spawn): Promise<string> {
  const { draft, caller, sampleId, callId } = call;
  const { agent, input, name, declared, maxDepth, visibleTo, forCall } = request;
  if (!declared.includes(agent)) {
    const names = declared.map((each) => `'${each}'`).join(", ");
    throw new FamilyCallError(
      `agent '${caller.agent}' cannot spawn '${agent}'; declared: [${names}]`,
    );
  }
  if (caller.depth >= maxDepth) throw new FamilyCallError(`max depth ${maxDepth} reached`);
  if (caller.unfinishedChildren + (caller.turn?.childCalls?.length ?? 0) >= MAX_UNFINISHED_CHILDREN)
    throw new FamilyCallError(`a session may have ${MAX_UNFINISHED_CHILDREN} unfinished children`);

  const childId = idFor(call, "spawn");
  const created = { type: "child_created", sampleId, callId, childId, agent, name, input } as const;
  const { metadata, clientMetadata } = await draft.root();
  const child = newHeader({
    id: childId,
    rootId: caller.rootId,
    parentId: caller.id,
    depth: caller.depth + 1,
    agent,
    name: name === undefined ? null : clip(name, MAX_TITLE_CHARACTERS),
    metadata,
    clientMetadata,
    ...optionsFor(agent, caller),
    createdAt: draft.now,
    spawnSeq: draft.append(caller, { ...created, ...(forCall && { forCall }) }),
    ...(visibleTo && { visibleTo }),
  });
  draft.create(child);
  const message = { origin: "spawn", senderId: caller.id, text: input } as const;
  await deliver(draft, child, idFor(call, "spawn_input"), message, call.user);
  return childId;
}

/** A room files a member's options under `<member>/`. That member's task starts with them. */
function optionsFor(
  agent: string,
  { config, configOptions }: SessionHeader,
): Pick<SessionHeader, "config" | "configOptions"> {
  const prefix = `${agent}/`;
  const own = Object.entries(config).filter(([configId]) => configId.startsWith(prefix));
  return {
    config: Object.fromEntries(
      own.map(([configId, value]) => [configId.slice(prefix.length), value]),
    ),
    configOptions: configOptions
      .filter(({ configId }) => configId.startsWith(prefix))
      .map((option) => ({ ...option, configId: option.configId.slice(prefix.length) })),
  };
}

export async function send(call: FamilyCall, recipientId: string, text: string): Promise<void> {
  const { draft, caller } = call;
  const recipient = await draft.find(recipientId);
  if (!recipient || (recipient.id !== caller.parentId && recipient.parentId !== caller.id)) {
    throw new FamilyCallError(`${recipientId} is not this agent's parent or one of its children`);
  }
  if (recipient.finished) throw new FamilyCallError(`${recipientId} has finished`);
  try {
    requireRoomInQueue(recipient, text.length);
  } catch (error) {
    throw error instanceof QueueFullError ? new FamilyCallError(error.message) : error;
  }
  await tell(call, recipient, "message", text);
}

export async function finish(call: FamilyCall, result: string): Promise<void> {
  const { draft, caller } = call;
  if (caller.parentId === null) throw new FamilyCallError("only a child can finish");
  if (caller.unfinishedChildren > 0) throw new FamilyCallError("a descendant has not finished");

  const parent = await draft.session(caller.parentId);
  if (callAwaiting(parent, caller.id)) {
    // The end of this turn closes the child, and wakes the call.
    const { sampleId, callId } = call;
    const sent = { sampleId, callId, recipientId: parent.id, text: result, finished: true };
    return void draft.append(caller, { type: "message_sent", ...sent, awaited: true });
  }
  await tell(call, parent, "finished", result);
  await dropInbox(draft, caller);
  draft.update(caller, { finished: true });
  draft.update(parent, { unfinishedChildren: parent.unfinishedChildren - 1 });
}

export async function deliver(
  draft: Draft,
  recipient: SessionHeader,
  commandId: string,
  message: AgentMessage,
  submittedBy: string | undefined,
): Promise<void> {
  const { parentId, visibleTo } = await draft.session(message.senderId);
  const limited = visibleTo && recipient.id === parentId;
  const input = { ...agentInput(message), submittedBy, ...(limited && { visibleTo }) };
  if (await draft.admit(commandId, ["agent", input])) {
    draft.append(recipient, { type: "input_queued", commandId, input });
    deferLastInput(recipient);
  }
}

async function tell(
  call: FamilyCall,
  recipient: SessionHeader,
  origin: "message" | "finished",
  text: string,
): Promise<void> {
  const { draft, caller, sampleId, callId } = call;
  const finished = origin === "finished";
  const sent = { sampleId, callId, recipientId: recipient.id, text, finished };
  draft.append(caller, { type: "message_sent", ...sent });
  const commandId = idFor(call, finished ? "finish" : "send");
  const message = { origin, senderId: caller.id, senderName: caller.agent, text };
  await deliver(draft, recipient, commandId, message, call.user);
}

function idFor({ caller, turnId, callId }: FamilyCall, purpose: string): string {
  return deriveId(caller.id, turnId, callId, purpose);
}
