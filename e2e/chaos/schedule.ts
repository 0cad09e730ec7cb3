import { sleep } from "../../dev-server/src/support/timing.js";
import {
  AFTER_A_RESTORE,
  AT_REST,
  durableTurnsOf,
  eventsOf,
  steeredAsksOf,
  WHEN_CALM,
  type Check,
} from "./checks.js";
import { wholeAskId } from "#protocol";
import { stepper, strikeServer, tabName, type Stage } from "./steps.js";
import { Tab, type Setting } from "./tab.js";
import { readHeaders, readJournal, replay, withClient, type Stored } from "./truth.js";

/** On a busy machine a queue takes many rounds, so only those without a new event count. */
const MAX_IDLE_ROUNDS = 300;

/** Plays random steps, lets the faults end, and throws if a promise was broken. */
export async function play(setting: Setting, steps: number): Promise<void> {
  const { world, ledger, random } = setting;
  const earlier = await world.journal.listRoots({ limit: Number.MAX_SAFE_INTEGER });
  const earlierIds = new Set(earlier.map(({ id }) => id));
  const [firstSpare, secondSpare, ...rootIds] = await withClient(world, async (client) => {
    const made = Array.from({ length: 2 + random.pick([1, 1, 2]) }, () => client.newSession());
    return (await Promise.all(made)).map(({ sessionId }) => sessionId);
  });
  const tabs = Array.from(
    { length: random.pick([1, 2, 2, 3]) },
    (_, index) => new Tab(tabName(index), setting, rootIds),
  );
  const stage = { ...setting, tabs, rootIds, earlierIds, spareIds: [firstSpare!, secondSpare!] };
  try {
    const step = stepper(stage);
    for (let taken = 0; taken < steps; taken++) {
      const pause = random.pick(world.pace.pauses);
      if (pause > 0 || random.chance(0.5)) await sleep(pause);
      step();
      if (taken === steps >> 1) strikeServer(stage);
    }

    ledger.note("the faults end");
    for (const { network } of tabs) network.trap = undefined;
    await world.heal();
    // No user helps: each tab must find its own way back, however long it was away.
    const outageLeft = Math.max(0, ...tabs.map(({ network }) => network.downUntil - Date.now()));
    await sleep(outageLeft + world.pace.reapMs);
    await sleep(world.pace.quietMs);
    await eventually(stage, WHEN_CALM);

    ledger.note("the users finish their work");
    for (const tab of tabs) for (const id of rootIds) tab.show(id);
    await finishWork(stage);
    await eventually(stage, AT_REST);
    await expectPeace(stage);
    noteRaces(stage, await readJournal(world, rootIds));
  } finally {
    for (const { store } of tabs) store.close();
  }
}

async function eventually(stage: Stage, all: Check[]): Promise<void> {
  const { world, ledger, rootIds, tabs } = stage;
  const checks = all.filter((check) => !ledger.restored || AFTER_A_RESTORE.has(check));
  for (let looks = 1; ; looks++) {
    if (ledger.faults.length > 0) throw new Error(ledger.faults[0]);
    const journal = await readJournal(world, rootIds);
    const stored = await world.journal.listRoots({ limit: Number.MAX_SAFE_INTEGER });
    const roots = stored.filter(({ id }) => !stage.earlierIds.has(id));
    const versions = roots.filter(({ conversationId = "" }) => rootIds.includes(conversationId));
    const forks = await readJournal(
      world,
      versions.map(({ id }) => id),
    );
    const seen = journal.filter(
      ({ id, parentId }) =>
        !parentId || ledger.texts.get(id)?.size || tabs.some((tab) => tab.shown.has(id)),
    );
    const problems = await replay(world, seen).then(
      (fresh) => checks.flatMap((check) => [...check(stage, journal, fresh, forks, roots)]),
      (error: unknown) => [`A fresh replay failed: ${String(error)}`],
    );
    if (problems.length === 0) return;
    if (looks === world.pace.looks) throw new Error(problems.join("\n"));
    await sleep(world.pace.pollMs);
  }
}

/** On real time a late claim or a redial can fall into one window, but a fight fills them all. */
async function expectPeace({ world, ledger }: Stage): Promise<void> {
  for (let window = 0; window < 5; window++) {
    const { claims } = ledger;
    await sleep(world.pace.quietMs);
    if (ledger.faults.length > 0) throw new Error(ledger.faults[0]);
    if (ledger.claims === claims) return;
  }
  throw new Error("The tabs fight: they go on claiming the writer at rest");
}

/** Does only what the tabs show a button for, one act at a time, until none shows any. */
async function finishWork({ tabs, rootIds, world, ledger }: Stage): Promise<void> {
  const helped = (rootId: string): boolean => {
    const views = tabs.map((tab) => ({ tab, ...tab.session(rootId) }));
    for (const { tab, outbox = [] } of views) {
      const failed = outbox.find(({ status }) => status === "failed");
      if (failed) tab.retry(rootId, failed.commandId);
      else if (outbox.some(({ status }) => status === "held")) tab.takeControl(rootId);
      if (outbox.length > 0) return true;
    }
    const { tab, ask, needsControl, running, queue, phase } =
      views.find(({ writer }) => writer) ?? views[0]!;
    const prompt = tab.session(rootId)?.entries.findLast(({ kind }) => kind === "user");
    const holds = ledger.prompts.get(prompt?.id ?? "")?.text.startsWith("hold");
    if (ask) tab.answer(rootId);
    else if (needsControl) tab.takeControl(rootId);
    else if (running && holds) tab.stop(rootId);
    return phase !== "live" || running === true || queue!.length > 0;
  };
  for (let idleRounds = 0, seen = 0; idleRounds < MAX_IDLE_ROUNDS; idleRounds++) {
    await sleep(world.pace.pollMs / 5);
    const headers = await readHeaders(world, rootIds);
    const events = headers.reduce((sum, { lastSeq }) => sum + lastSeq, 0);
    if (events > seen) [idleRounds, seen] = [0, events];
    // The tabs can be a moment behind, and then look done when they are not.
    const working = headers.some(({ status }) => status !== "idle");
    const paging = tabs.flatMap((tab) => tab.partlyLoaded.map((id) => tab.loadEarlier(id)));
    const starting = tabs.map((tab) => tab.retryFirstPrompts());
    if (![...rootIds.map(helped), ...starting].includes(true) && !working && paging.length === 0)
      return;
  }
}

function noteRaces({ ledger: { races, clicks } }: Stage, journal: Stored[]): void {
  const answered = eventsOf(journal, "ask_answered").map(({ askId }) => askId);
  const children = journal.filter(({ parentId }) => parentId);
  const crashes = eventsOf(journal, "turn_interrupted");
  const cancels = eventsOf(journal, "cancellation_requested");
  if (eventsOf(children, "ask_answered").length > 0) races.add("a child's ask answered");
  if (eventsOf(journal, "ask_answered").some(({ response }) => response.kind === "form"))
    races.add("a form answered whole");
  if (crashes.length > 0) races.add("a turn interrupted by a crash");
  if (crashes.some(({ withdrawnAsks }) => withdrawnAsks.length > 0))
    races.add("an ask withdrawn by a crash");
  if (cancels.some(({ targets }) => Object.values(targets).some((turns) => turns.length > 1)))
    races.add("a queued prompt dropped by Stop");
  const steered = eventsOf(journal, "input_steered").map(({ commandId }) => commandId);
  if (eventsOf(journal, "input_taken").length > 0) races.add("a steering prompt taken by a turn");
  if (eventsOf(journal, "turn_started").some(({ turnId }) => steered.includes(turnId)))
    races.add("a steering prompt that came too late, and started the next turn");
  if (
    cancels.some(({ targets }) =>
      eventsOf(journal, "input_withdrawn").some(
        ({ commandId: id }) => steered.includes(id) && Object.values(targets).flat().includes(id),
      ),
    )
  )
    races.add("a steering prompt dropped by Stop");
  if (clicks.some(({ askId }) => steeredAsksOf(journal).includes(askId)))
    races.add("an ask ended by a steering prompt, and clicked too");
  for (const turn of durableTurnsOf(journal)) {
    if (eventsOf([turn], "text_part").length > 1)
      races.add("a durable text that went on in a new message");
    const cutOff = eventsOf([turn], "tool_call_completed").some(
      ({ outcome }) => outcome === "unknown",
    );
    if (cutOff && eventsOf([turn], "turn_completed").length > 0)
      races.add("a durable tool cut off by a crash");
  }
  for (const { askId, tab } of clicks) {
    if (!answered.includes(wholeAskId(askId))) races.add("an ask clicked too late");
    if (clicks.some((other) => other.askId === askId && other.tab !== tab))
      races.add("an ask clicked in two tabs");
  }
}
