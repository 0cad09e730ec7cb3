/** Marks a prompt as one that steers, and ends the asks that would keep the agent from hearing it. */
import { answerableAsks } from "../../journal/ask-index.js";
import type { AskResponse, Input } from "../../journal/events.js";
import { deriveId } from "../../support/ids.js";
import type { Draft } from "../commits/draft.js";
import type { Core } from "../core.js";
import type { FoundAsk, StoredAsks } from "../pending-asks.js";
import { steeredAway } from "../turn/steering.js";
import { answer } from "./answers.js";
import type { Writer } from "./writer.js";

/** A path, such as /etc/hosts, does not match. */
export const SLASH_COMMAND = /^\/[\w:.-]+(\s|$)/;

/** Children can raise asks faster than those are judged, and the prompt must not wait for good. */
const MAX_ATTEMPTS = 3;

export interface SteerCommand {
  /** The id of the prompt. */
  commandId: string;
  submittedBy?: string;
  /** Whether the sender could have given this answer. By default they could. */
  mayAnswer?: (ask: FoundAsk, response: AskResponse) => Promise<boolean>;
}

/**
 * Steers with the input that `find` gives beside its result, in the same commit. `policy` must not run while the tree
 * is locked, so the asks are judged first, and again if another has come since.
 */
export async function steer<Result>(
  core: Core,
  asks: StoredAsks,
  writer: Writer,
  command: SteerCommand,
  find: (draft: Draft) => Promise<[Result, Input | undefined]>,
): Promise<Result> {
  for (let attempt = 1; ; attempt++) {
    const verdicts = await judge(asks, writer.rootId, command);
    const stored = await core.fence.commit(writer, async (draft) => {
      const pending = (await draft.sessions()).flatMap(answerableAsks);
      if (attempt < MAX_ATTEMPTS && pending.some(({ askId }) => !verdicts.has(askId)))
        return undefined;
      const [result, input] = await find(draft);
      const steerable = core.agents.get((await draft.root()).agent)?.steerable;
      if (input && steerable) await mark(draft, command, input, verdicts);
      return { result };
    });
    if (stored) return stored.result;
  }
}

/** By ask id: the ask if the sender may end it, and else nothing. */
type Verdicts = Map<string, FoundAsk | undefined>;

async function judge(asks: StoredAsks, rootId: string, command: SteerCommand): Promise<Verdicts> {
  const verdicts: Verdicts = new Map();
  for await (const places of asks.places({ rootId })) {
    for (const found of await asks.find(places)) {
      const may = (await command.mayAnswer?.(found, steeredAway(found.ask.request))) ?? true;
      verdicts.set(found.ask.askId, may ? found : undefined);
    }
  }
  return verdicts;
}

async function mark(
  draft: Draft,
  { commandId, submittedBy }: SteerCommand,
  input: Input,
  verdicts: Verdicts,
): Promise<void> {
  const root = await draft.root();
  const queued = root.inbox.find((each) => each.commandId === commandId)!;
  // A repeat must not end a newer ask, and the first prompt of an idle session has no turn to steer.
  if (queued.steers || (!root.turn && queued === root.inbox[0])) return;
  const ownTurn = SLASH_COMMAND.test(input.text) || input.to || input.visibleTo;
  const steers = ownTurn ? { ownTurn: true as const } : { user: input.submittedBy };
  draft.append(root, { type: "input_steered", commandId, steers });
  for (const [askId, found] of root.turn ? verdicts : []) {
    if (!found) continue;
    const { sessionId, request } = found.ask;
    const ending = { sessionId, askId, response: steeredAway(request), submittedBy };
    await answer(draft, { ...ending, commandId: deriveId(commandId, "ends", askId) });
  }
}
