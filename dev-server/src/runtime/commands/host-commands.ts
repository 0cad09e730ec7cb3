/** What only the application can do: create a root, post to it, and start a task in it. */
import { v4 } from "uuid";
import type { PromptContext } from "#protocol";
import type { Input, LoggedEvent } from "../../journal/events.js";
import { newHeader, type SessionHeader } from "../../journal/header.js";
import { isCanonicalUuid } from "../../support/ids.js";
import type { Agents } from "../agents.js";
import { blocksIn, storedFileIds } from "../attachments.js";
import type { Draft } from "../commits/draft.js";
import type { Core, RootOptions } from "../core.js";
import { spawn } from "../family/family.js";
import { requireRoomInHeader } from "../limits.js";
import { enqueue } from "./commands.js";

/** An input from the application, and not from a client. */
export interface Post {
  text: string;
  /**
   * By default a `message`, as if from a user. An `instruction` directs one turn, marked as the
   * application's. A `standalone` one does so outside the agent's own session for the room.
   */
  kind?: "message" | "instruction" | "standalone";
  /** Who wrote a message. */
  senderName?: string;
  /** The user that the turn works for, which becomes `turn.user`. */
  submittedBy?: string;
  /** JSON that only the agent sees, as with a client's prompt. */
  context?: PromptContext;
  /** The members that are to answer, in place of those that the text mentions. */
  to?: string[];
  /** The only members that ever learn of it, or of the replies to it. Clients still see both. */
  visibleTo?: string[];
  /** A lowercase UUID. Posting again under the same one does nothing. */
  commandId?: string;
}

export interface Task {
  /** One of the root agent's `subagents`; in a room, a member. */
  agent: string;
  input: string;
  /** Its title in the roster. */
  name?: string;
  /** The user that the task works for, which becomes `turn.user`. */
  submittedBy?: string;
}

export function inputOf(message: Post): Input {
  const { text, kind = "message", senderName, to, visibleTo, submittedBy, context } = message;
  if (typeof text !== "string") throw new TypeError("A post's text must be a string");
  const origin = kind === "message" ? "user" : "instruction";
  const standalone = kind === "standalone" || undefined;
  return { text, origin, senderName, to, visibleTo, standalone, submittedBy, context };
}

export async function post(
  draft: Draft,
  agents: Agents,
  input: Input,
  commandId: string = v4(),
): Promise<void> {
  const { to, visibleTo } = input;
  if (!isCanonicalUuid(commandId))
    throw new TypeError("A post's commandId must be a lowercase UUID");
  const members = agents.get((await draft.root()).agent)?.members ?? [];
  for (const id of [...(to ?? []), ...(visibleTo ?? [])]) {
    if (!members.some((member) => member.id === id))
      throw new Error(`This session has no member ${id}`);
    if (visibleTo && !visibleTo.includes(id))
      throw new Error(`${id} cannot answer what it may not see`);
  }
  await enqueue(draft, commandId, input);
}

export async function startTask(draft: Draft, agents: Agents, task: Task): Promise<string> {
  const caller = await draft.root();
  const declared = Object.keys(agents.get(caller.agent)?.subagents ?? {});
  // No turn makes this call, so its place in the journal is what gives the child its ids.
  const call = { draft, caller, turnId: "task", sampleId: "task", callId: String(caller.lastSeq) };
  return spawn({ ...call, user: task.submittedBy }, { ...task, declared, maxDepth: 1 });
}

/** Creates a root whose turns were run elsewhere. They must all have ended. */
export async function createWithPast(
  core: Core,
  options: RootOptions,
  past: Pick<LoggedEvent, "at" | "event">[],
): Promise<void> {
  const root = await newRoot(core, options);
  const times = past.flatMap(({ at }) => at ?? []).toSorted();
  const [first = root.createdAt, last = root.createdAt] = [times[0], times.at(-1)];
  // The commit is dated by its root, and that date is the chat's place in the list.
  await core.journal.createTree({ ...root, createdAt: last }, async (draft) => {
    const created = await draft.root();
    draft.update(created, { createdAt: first });
    draft.appendPast(created, past);
    draft.holdFiles(root.id, [
      ...new Set(past.flatMap(({ event }) => storedFileIds(blocksIn(event)))),
    ]);
  });
}

/** The header that a root starts with, once its agent has found out its options. */
export async function newRoot(core: Core, options: RootOptions): Promise<SessionHeader> {
  const { agent, metadata = {}, clientMetadata = {}, model = null, title = null } = options;
  if (options.id !== undefined && !isCanonicalUuid(options.id))
    throw new TypeError(`A session id must be a lowercase UUID, not ${JSON.stringify(options.id)}`);
  const known = core.agents.require(agent);
  await core.agents.whilePreparing(known);
  const root = newHeader({
    id: options.id ?? core.newId(),
    agent,
    metadata,
    clientMetadata,
    model,
    title,
    configOptions: [...(known.configOptions ?? [])],
    ...(known.members && { members: [...known.members] }),
    createdAt: core.now().toISOString(),
  });
  requireRoomInHeader(root);
  return root;
}
