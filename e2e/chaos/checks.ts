import { isDeepStrictEqual } from "node:util";
import { wholeAskId } from "#protocol";
import { entryKey } from "#entries";
import { descendants, fileOf, type Transcript } from "tantra-acp/client";
import type { AskResponse, EventOf, JournalEvent } from "../../dev-server/src/journal/events.js";
import type { SessionHeader } from "../../dev-server/src/journal/header.js";
import { promptIn } from "../../dev-server/src/journal/events.js";
import { DURABLE_TEXT, HEARD } from "./scenario.js";
import type { Stage } from "./steps.js";
import type { Stored } from "./truth.js";

/** Yields a line for each broken promise. */
export type Check = (
  stage: Stage,
  journal: Stored[],
  fresh: Transcript,
  forks: Stored[],
  roots: SessionHeader[],
) => Generator<string>;

export function eventsOf<Type extends JournalEvent["type"]>(sessions: Stored[], type: Type) {
  return sessions.flatMap(({ events }) => events.filter((e) => e.type === type) as EventOf<Type>[]);
}

/** The prompts in the transcripts, whether each started a turn or joined one. */
const promptsOf = (sessions: Stored[]) =>
  sessions.flatMap(({ events }) => events.flatMap((event) => promptIn(event) ?? []));

const count = <Item>(items: Item[], item: Item) => items.filter((each) => each === item).length;

function viewsOf({ tabs }: Stage) {
  return tabs.flatMap((tab) =>
    [...tab.shown.keys()].map((id) => ({ tab, id, view: tab.session(id) })),
  );
}

const transcriptsMatch: Check = function* (stage, _journal, fresh) {
  for (const { tab, id, view } of viewsOf(stage)) {
    // A restore can undo the spawn of a child that a tab shows.
    if (stage.ledger.restored && view?.phase === "not_found" && !stage.rootIds.includes(id))
      continue;
    if (view?.phase !== "live") {
      yield `${tab.name} is stuck in phase ${view?.phase} of ${id}`;
      continue;
    }
    const { entries = [], state, queue = [] } = fresh.sessions[id] ?? {};
    const unloaded = view.hasEarlier ? Math.max(0, entries.length - view.entries.length) : 0;
    const pairs = {
      entries: [view.entries, entries.slice(unloaded)],
      state: [view.state?.state, state?.state ?? fresh.roster[id]?.state?.state],
      queue: [view.queue, queue],
      roster: [
        Object.fromEntries(view.roster.map((child) => [child.sessionId, child.state?.state])),
        Object.fromEntries(
          descendants(fresh, id).map((child) => [child, fresh.roster[child]?.state?.state]),
        ),
      ],
    };
    for (const [part, [shown, replayed]] of Object.entries(pairs)) {
      if (isDeepStrictEqual(shown, replayed)) continue;
      const both = `${JSON.stringify(shown)}\n  against ${JSON.stringify(replayed)}`;
      yield `${tab.name} differs from a fresh replay in the ${part} of ${id}: ${both}`;
    }
  }
};

const textOnlyGrew: Check = function* ({ ledger }, _journal, fresh) {
  for (const [id, byKey] of ledger.texts) {
    for (const [key, texts] of byKey) {
      const entry = fresh.sessions[id]?.entries.find((each) => entryKey(each) === key);
      const whole = entry && "text" in entry ? entry.text : "";
      const wrong = [...texts].find((text) => !whole.startsWith(text));
      if (wrong) yield `A tab showed "${wrong}", which is not how "${whole}" begins`;
    }
  }
};

const asksAreInReach: Check = function* (stage, journal) {
  for (const { tab, id, view } of viewsOf(stage)) {
    if (!stage.rootIds.includes(id) || !view) continue;
    const pending = journal.flatMap((s) => (s.rootId === id ? s.pendingAsks : []));
    const { ask, needsControl, writer } = view;
    if (ask && !pending.some(({ askId }) => askId === wholeAskId(ask.askId))) {
      // Without the extensions, a reader cannot tell which of a session's asks has been answered.
      if (writer || stage.world.extensions || pending.length === 0)
        yield `${tab.name} shows ask ${ask.askId}, which is over`;
    }
    const offered = writer || stage.world.extensions ? ask?.status === "answerable" : needsControl;
    const shown = ask !== undefined || !stage.world.extensions;
    if (ask?.kind === "approval" && !ask.toolCall?.name)
      yield `${tab.name} shows ask ${ask.askId} without its call`;
    if (pending.length > 0 && !(offered && shown))
      yield `An ask is stuck: ${tab.name} offers no way to answer ${pending[0]!.askId}`;
  }
};

const oneWriter: Check = function* (stage) {
  for (const rootId of stage.rootIds) {
    const views = stage.tabs.flatMap((tab) => tab.session(rootId) ?? []);
    const writers = views.filter(({ writer }) => writer).length;
    if (writers > 1) yield `${writers} tabs think that they are the writer of ${rootId}`;
    if (stage.world.extensions && writers === 0 && stage.tabs.some((tab) => tab.shown.has(rootId)))
      yield `No tab has taken the free writer of ${rootId}`;
  }
  for (const { name, network } of stage.tabs) {
    if (network.takeovers > network.claimsAllowed)
      yield `${name} took the writer with no act of its user`;
  }
};

const stopsTookEffect: Check = function* ({ ledger }, journal) {
  for (const { tab, rootId, covers, binding } of ledger.stops) {
    const turn = journal.find(({ id }) => id === rootId)?.turn;
    if (turn && covers.includes(turn.steeredBy?.commandId ?? turn.id) && binding())
      yield `The Stop of ${tab} was lost without a word: turn ${turn.id} still runs`;
  }
};

/** Without the extensions, a form starts over on each socket, and a child's answer is not confirmed. */
const answersTookEffect: Check = function* ({ ledger, world }, journal) {
  const pending = journal.flatMap(({ pendingAsks }) => pendingAsks.map(({ askId }) => askId));
  for (const { tab, askId, binding } of world.extensions ? ledger.clicks : []) {
    if (pending.includes(askId) && binding())
      yield `The answer of ${tab} was lost without a word: ask ${askId} still waits`;
  }
};

const chatsStartedOnce: Check = function* ({ ledger, world }, _journal, _fresh, _forks, roots) {
  for (const { text, commandId } of ledger.firstPrompts) {
    const used = roots.filter(
      ({ clientMetadata, lastSeq }) => clientMetadata.text === text && lastSeq > 1,
    );
    const runs = count(world.runs(), commandId);
    if (used.length !== 1 || runs > 1)
      yield `"${text}" is the first prompt of ${used.length} sessions, and ran ${runs} times`;
  }
};

const stopsSparedLaterWork: Check = function* ({ ledger, world }, journal) {
  const prompts = [...ledger.prompts.values()];
  for (const { commandId, targets } of eventsOf(journal, "cancellation_requested")) {
    const stops = ledger.cancels.get(commandId) ?? [];
    const stop = stops.at(-1);
    // Without the extensions, a prompt that is stored as the Stop takes the writer cannot be spared.
    if (!stop || !world.extensions || stops.some((each) => each.promptCount === undefined))
      continue;
    for (const { tab, rootId, text, commandId: id } of prompts.slice(stop.promptCount)) {
      if (tab !== stop.tab && targets[rootId]?.includes(id))
        yield `The Stop of ${stop.tab} hit "${text}", which was written after it`;
    }
  }
};

const actionsMeantWhatTheyShowed: Check = function* (stage, _journal, _fresh, _forks, roots) {
  const { ledger, tabs } = stage;
  for (const action of ledger.undone) {
    const root = roots.find(({ id }) => id === action.sessionId);
    const happened =
      !root ||
      (action.kind === "rename" && root.title === action.title) ||
      (action.kind === "option" && root.model === action.value);
    if (happened) yield `A ${action.kind} was taken back, and happened all the same`;
  }
  for (const { id } of roots) if (ledger.deleted.has(id)) yield `${id} was deleted, and is there`;
  for (const { name, store } of tabs) {
    for (const { pending } of store.getState().sessions.values())
      if (pending.length > 0) yield `A ${pending[0]!.kind} is stuck in ${name}`;
  }
};

const outboxesRest: Check = function* (stage) {
  for (const { tab, view } of viewsOf(stage)) {
    for (const { commandId, status } of view?.outbox ?? []) {
      if (status !== "failed" && !(status === "held" && view?.needsControl))
        yield `Prompt ${commandId} is stuck as ${status} in ${tab.name}`;
    }
  }
};

const allIsDone: Check = function* (stage, journal) {
  for (const { id, status } of journal) if (status !== "idle") yield `${id} is stuck as ${status}`;
  for (const { tab, id, view } of viewsOf(stage)) {
    if (view?.hasEarlier) yield `${tab.name} could not page to the start of ${id}`;
    if (view?.running || view?.needsControl || view?.outbox.length || tab.holdsCommands)
      yield `${tab.name} still waits for something in ${id}`;
  }
};

const promptsRanOnce: Check = function* ({ ledger, world }, journal) {
  const queued = eventsOf(journal, "input_queued").map(({ commandId }) => commandId);
  const started = promptsOf(journal).map(({ id }) => id);
  const completed = eventsOf(journal, "turn_completed").map(({ turnId }) => turnId);
  const stopped = eventsOf(journal, "cancellation_requested").flatMap(({ targets }) =>
    Object.values(targets).flat(),
  );
  for (const id of new Set(queued)) {
    const times = Math.max(count(queued, id), count(started, id), count(world.runs(), id));
    if (times > 1) yield `Input ${id} was taken ${times} times`;
  }
  const prompts = [...ledger.prompts.values()].filter(({ beforeRestore }) => !beforeRestore);
  for (const { commandId: id, text, takenBack } of prompts) {
    if (ledger.stored.has(id) && !queued.includes(id)) yield `"${text}" was accepted, and is gone`;
    if (!started.includes(id) && !takenBack && !stopped.includes(id)) yield `"${text}" never ran`;
    if (started.includes(id) && !takenBack && ledger.vanished.has(id))
      yield `"${text}" vanished from its tab for a while`;
    // A durable turn can be cut off before its first run, and is then only ever resumed.
    if (completed.includes(id) && !world.runs().includes(id) && !text.startsWith("durable"))
      yield `"${text}" ended with no run`;
  }
  const last = new Map<string, number>();
  for (const { commandId, tab, rootId, text, outOfLine, takenBack } of prompts) {
    const place = queued.indexOf(commandId);
    if (place < 0 || outOfLine || takenBack) continue;
    if (place < (last.get(tab + rootId) ?? 0))
      yield `"${text}" overtook an earlier prompt of ${tab}`;
    last.set(tab + rootId, place);
  }
  const cancels = eventsOf(journal, "cancellation_requested").length;
  if (cancels > ledger.stops.length) yield `${ledger.stops.length} Stops made ${cancels} cancels`;
};

const steeringWasHeard: Check = function* ({ world }, journal) {
  for (const turn of turnsOf(journal)) {
    const [started] = eventsOf([turn], "turn_started");
    const taken = eventsOf([turn], "input_taken").map(({ input }) => HEARD + input.text);
    const heard = eventsOf([turn], "text_part").flatMap(({ text }) =>
      text.startsWith(HEARD) ? text : [],
    );
    const saysAll = !started!.durable && eventsOf([turn], "turn_completed").length > 0;
    if (!isDeepStrictEqual(heard, saysAll ? taken : taken.slice(0, heard.length)))
      yield `A turn took ${JSON.stringify(taken)}, and said ${JSON.stringify(heard)}`;
    const ended = steeredAsksOf([turn]);
    for (const { askId, call } of eventsOf([turn], "ask_raised")) {
      if (ended.includes(askId) && world.effects().includes(`${started!.turnId} ${call?.callId}`))
        yield `A call ran, although a steering prompt had ended its ask ${askId}`;
    }
  }
};

export function steeredAsksOf(sessions: Stored[]): string[] {
  const answers = eventsOf(sessions, "ask_answered");
  return answers.flatMap(({ askId, response }) => ("steered" in response ? askId : []));
}

/** The scenario checks their bytes. */
const filesCameAlong: Check = function* ({ ledger }, journal) {
  for (const { commandId, input } of eventsOf(journal, "input_queued")) {
    const { file, text } = ledger.prompts.get(commandId) ?? {};
    const stored = [input.content?.flatMap((block) => fileOf(block)?.name ?? []), input.context];
    if (file && !isDeepStrictEqual(stored, [[file], { file }]))
      yield `"${text}" was stored with the files and context ${JSON.stringify(stored)}`;
  }
};

const answersWereClicked: Check = function* ({ ledger, world }, journal) {
  const answered = eventsOf(journal, "ask_answered");
  const clicked = ledger.clicks.map(({ askId }) => askId);
  for (const { askId, response } of answered) {
    if (answered.filter((other) => other.askId === askId).length > 1)
      yield `Ask ${askId} was answered more than once`;
    if ("steered" in response && eventsOf(journal, "input_steered").length > 0) continue;
    // Without the extensions a form is declined by a choice, and its one field is typed.
    const typed = response.kind === "form" ? `${response.values.count as number}` : "Decline";
    const byField = !world.extensions && (response.kind === "form" || response.kind === "declined");
    const value = byField ? typed : valueOf(response);
    if (
      !ledger.clicks.some(
        (click) => wholeAskId(click.askId) === askId && isDeepStrictEqual(click.value, value),
      )
    )
      yield `Ask ${askId} got an answer that nobody clicked`;
  }
  for (const askId of new Set(ledger.answersSent)) {
    if (!clicked.includes(askId)) yield `An answer to ${askId} was sent, and nobody clicked`;
  }
};

export function durableTurnsOf(journal: Stored[]): Stored[] {
  return turnsOf(journal).filter((turn) => eventsOf([turn], "turn_started")[0]!.durable);
}

/** The events of each turn, from its start to the next turn's. */
function turnsOf(journal: Stored[]): Stored[] {
  return journal.flatMap((session) => {
    const turns: JournalEvent[][] = [];
    for (const event of session.events) {
      if (event.type === "turn_started") turns.push([]);
      turns.at(-1)?.push(event);
    }
    return turns.map((events) => ({ ...session, events }));
  });
}

const toolsRanOnce: Check = function* ({ world, ledger }) {
  const effects = [...world.effects(), ...ledger.pageCalls];
  for (const effect of new Set(effects)) {
    const times = count(effects, effect);
    if (times > 1) yield `Tool call ${effect} ran ${times} times`;
  }
};

const durableTurnsWentOn: Check = function* (_stage, journal) {
  for (const turn of durableTurnsOf(journal)) {
    const said = eventsOf([turn], "text_part")
      .map(({ text }) => text)
      .join("");
    const completed = eventsOf([turn], "turn_completed").length > 0;
    if (completed ? said !== DURABLE_TEXT : !DURABLE_TEXT.startsWith(said))
      yield `A durable turn of ${turn.id} said "${said}"`;
    if (eventsOf([turn], "ask_raised").length > 1) yield `A durable turn of ${turn.id} asked twice`;
    for (const { detail } of eventsOf([turn], "turn_interrupted")) {
      if (!detail?.includes("without progress"))
        yield `A durable turn of ${turn.id} was interrupted: ${detail}`;
    }
  }
};

function valueOf(response: AskResponse): unknown {
  if (response.kind === "declined") return null;
  if (response.kind === "form") return response.values;
  if (response.kind !== "approval")
    return response.kind === "choice" ? response.selected : response.text;
  const { kind: _kind, ...verdict } = response;
  return Object.keys(verdict).length > 1 ? verdict : verdict.allow;
}

const idsOf = (prompts: { id: string }[]) => prompts.map(({ id }) => id).join();

const editsForkedOnce: Check = function* ({ ledger, world }, journal, _fresh, forks) {
  for (const { rootId, turnId, text, mayHaveFailed } of ledger.edits) {
    const made = forks.filter((fork) =>
      eventsOf([fork], "input_queued").some(({ input }) => input.text === text),
    );
    if (made.length > 1 || (made.length === 0 && !mayHaveFailed))
      yield `The edit "${text}" made ${made.length} forks`;
    const [fork] = made;
    if (!fork) continue;
    if (fork.status !== "idle") yield `The fork of "${text}" is stuck as ${fork.status}`;
    const turns = promptsOf([fork]);
    const last = turns.pop();
    const source = promptsOf(journal.filter(({ id }) => id === rootId));
    const before = source.slice(
      0,
      source.findIndex((turn) => turn.id === turnId),
    );
    if (last?.input.text !== text || idsOf(turns) !== idsOf(before))
      yield `The fork of "${text}" has other turns than those before the edit, and then the edit`;
    if (last && count(world.runs(), last.id) > 1) yield `The edit "${text}" ran more than once`;
  }
};

/** Once the faults have ended, and before any user has helped. */
export const WHEN_CALM = [
  transcriptsMatch,
  asksAreInReach,
  oneWriter,
  stopsTookEffect,
  answersTookEffect,
  outboxesRest,
];

/** Once the users have done all that their tabs asked of them. */
export const AT_REST = [
  promptsRanOnce,
  steeringWasHeard,
  filesCameAlong,
  stopsSparedLaterWork,
  actionsMeantWhatTheyShowed,
  answersWereClicked,
  editsForkedOnce,
  chatsStartedOnce,
  toolsRanOnce,
  durableTurnsWentOn,
  textOnlyGrew,
  ...WHEN_CALM,
  allIsDone,
];

/** The others hold what was done or shown against the journal, of which a restore drops a part. */
export const AFTER_A_RESTORE = new Set([
  transcriptsMatch,
  asksAreInReach,
  oneWriter,
  outboxesRest,
  promptsRanOnce,
  allIsDone,
]);
