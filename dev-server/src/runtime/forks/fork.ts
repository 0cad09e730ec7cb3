import { promptIn, type Input, type JournalEvent } from "../../journal/events.js";
import {
  isOpenCall,
  newHeader,
  promptCount,
  type Branch,
  type SessionHeader,
} from "../../journal/header.js";
import { MissingSourceError, type Store } from "../../journal/store.js";
import { deriveId } from "../../support/ids.js";
import { KeyedQueue } from "../../support/keyed-queue.js";
import { storedFileIds } from "../attachments.js";
import { enqueue, type Command, type PromptCommand } from "../commands/commands.js";
import type { Draft } from "../commits/draft.js";
import { ForkRefusedError, SessionNotFoundError } from "../errors.js";
import { SessionExistsError, type Journal } from "../commits/journal.js";
import { PROMPT_TITLE_CHARACTERS } from "../limits.js";
import { blankOf, outlineOf, readPast, writePast, type CopiedPast } from "./copy.js";
import { branchAt, branchesBefore, CONVERSATION_LABEL, MAX_VERSIONS } from "./versions.js";
import { readVersions, tellVersions } from "./versions.js";

/** A database must be able to copy them within one statement's time. */
const MAX_EVENTS = 500_000;

export interface ForkCommand extends Command {
  /**
   * The `turn_started` or `input_taken` of the prompt that the fork stops before, which makes it a
   * version of the same conversation. Without it, all is copied into a conversation of its own.
   */
  beforeSeq?: number;
  /** What to run in that prompt's place: an edit of it, or the `same` again. */
  prompt?: Pick<PromptCommand, "text" | "content" | "context"> | "same";
  /** Laid over the source's. */
  metadata?: Record<string, string>;
}

/** A user's forks are made one at a time, so that many at once take no more of the server than one. */
const queues = new WeakMap<Journal, KeyedQueue>();

function inTurn<T>(
  journal: Journal,
  { submittedBy = "" }: Command,
  work: () => Promise<T>,
): Promise<T> {
  if (!queues.has(journal)) queues.set(journal, new KeyedQueue());
  return queues.get(journal)!.run(submittedBy, work);
}

/** Creates a fork, unless this command has already. Nothing in the source's journal changes. */
export async function fork(
  journal: Journal,
  sourceId: string,
  command: ForkCommand,
  admit?: (root: SessionHeader) => Promise<void>,
): Promise<SessionHeader> {
  const { commandId, ...content } = command;
  const id = deriveId(sourceId, "fork", commandId);
  const isNew = (draft: Draft): Promise<boolean> => draft.admit(id, ["fork", content]);
  if (!(await journal.store.readHeader(id))) {
    const { root, pasts, input } = await inTurn(journal, command, () =>
      plan(journal, sourceId, id, command),
    );
    await admit?.(structuredClone(root));
    const creating = inTurn(journal, command, () =>
      journal.createTree(blankOf(root), async (draft) => {
        await isNew(draft);
        await writePast(draft, pasts, command.beforeSeq !== undefined);
        if (input) await enqueue(draft, commandId, input);
        draft.holdFiles(id, storedFileIds(input?.content ?? []));
      }),
    );
    await creating.catch((error: unknown) => {
      if (error instanceof MissingSourceError) throw new SessionNotFoundError(sourceId);
      // Another attempt at this command got there first.
      if (!(error instanceof SessionExistsError)) throw error;
    });
  }
  // This throws if the fork that exists was made for something else, or has been deleted.
  const root = await journal.commit(id, (draft) => isNew(draft).then(() => draft.root()));
  await tellVersions(journal, root);
  return root;
}

async function plan(
  journal: Journal,
  sourceId: string,
  id: string,
  command: ForkCommand,
): Promise<{ root: SessionHeader; pasts: CopiedPast[]; input?: Input }> {
  const { store } = journal;
  const { beforeSeq } = command;
  const [source, ...descendants] = (await store.readTree(sourceId, 0))?.headers ?? [];
  if (!source) throw new SessionNotFoundError(sourceId);
  const replaced = beforeSeq === undefined ? undefined : await promptAt(store, source, beforeSeq);
  const toSeq = beforeSeq === undefined ? source.lastSeq : beforeSeq - 1;
  if (descendants.reduce((sum, { lastSeq }) => sum + lastSeq, toSeq) > MAX_EVENTS)
    throw new ForkRefusedError(`A fork copies at most ${MAX_EVENTS} events.`);
  if (replaced && (await readVersions(store, source)).length >= MAX_VERSIONS)
    throw new ForkRefusedError(`A conversation has at most ${MAX_VERSIONS} versions.`);

  const { agent, title, model, configOptions, config, clientMetadata } = source;
  const { [CONVERSATION_LABEL]: _label, ...metadata } = { ...source.metadata, ...command.metadata };
  const createdAt = journal.now().toISOString();
  const root = newHeader({
    id,
    agent,
    title,
    model,
    configOptions,
    config,
    metadata,
    clientMetadata,
    createdAt,
  });
  const pasts = await readPast(store, [source, ...descendants], toSeq, root);
  if (!replaced) return { root, pasts };

  const turn = promptCount(root) + 1;
  // With no title, the fork's agent names it after the edited prompt.
  if (turn === 1 && typeof command.prompt === "object" && title === titleFrom(replaced.input))
    root.title = null;
  const branch: Branch = {
    id,
    turn,
    replaces: branchAt(source, turn)?.replaces ?? replaced.id,
    toolsRan: await ranToolsAfter(store, [source, ...descendants], pasts),
  };
  root.branches = [...branchesBefore(source, turn), branch];
  root.conversationId = root.metadata[CONVERSATION_LABEL] = source.conversationId ?? source.id;
  return { root, pasts, input: inputOf(command, replaced.input) };
}

function titleFrom({ text, shown = text.trim() }: Input): string {
  return shown.slice(0, PROMPT_TITLE_CHARACTERS).toWellFormed();
}

async function promptAt(
  store: Store,
  { id }: SessionHeader,
  seq: number,
): Promise<{ id: string; input: Input }> {
  const [logged] =
    Number.isSafeInteger(seq) && seq > 0 ? await store.readEvents(id, seq - 1, 1) : [];
  const prompt = logged && promptIn(logged.event);
  if (prompt) return prompt;
  if (!(await store.readHeader(id))) throw new SessionNotFoundError(id);
  throw new ForkRefusedError(`No turn starts at event ${seq}.`);
}

/** An edit keeps what its user never saw: the context, and in a room who is to hear it. */
function inputOf({ prompt, submittedBy }: ForkCommand, replaced: Input): Input | undefined {
  if (!prompt) return undefined;
  if (prompt === "same") return { ...replaced, submittedBy };
  const { text, content, context = replaced.context } = prompt;
  const { to, visibleTo } = replaced;
  return { origin: "user", text, content, context, to, visibleTo, submittedBy };
}

async function ranToolsAfter(
  store: Store,
  tree: SessionHeader[],
  pasts: CopiedPast[],
): Promise<boolean> {
  const copied = new Map(pasts.map(({ copy }) => [copy.from, copy.toSeq]));
  for (const session of tree) {
    const { id, lastSeq } = session;
    for await (const { event } of outlineOf(store, id, copied.get(id) ?? 0, lastSeq)) {
      // A refused call is reported as started too, so a start counts only if the call is still open.
      const running = event.type === "tool_call_started" && isOpenCall(session, event);
      if (running || mayHaveRun(event)) return true;
    }
  }
  return false;
}

function mayHaveRun(event: JournalEvent): boolean {
  return (
    event.type === "tool_call_completed" &&
    !["denied", "expired", "not_run"].includes(event.outcome)
  );
}
