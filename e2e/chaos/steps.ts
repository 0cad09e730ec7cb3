import { LOAD_EARLIER, MESSAGES, STEER, UPLOAD, type Trap } from "./network.js";
import { actOffline, type Stage } from "./outage.js";
import { PROMPTS } from "./scenario.js";
import { Tab } from "./tab.js";
import { RESTORE } from "./world.js";

const MAX_TABS = 4;

/** With the children that it opens for their asks, a tab then stays within its 8 sessions. */
const MAX_SHOWN = 4;

export type { Stage };

/** `rootId` is one that `tab` shows. */
type Step = (stage: Stage, tab: Tab, rootId: string) => void;

/** Each with its weight. */
const STEPS: Record<string, [number, Step]> = {
  send: [
    10,
    (stage, tab, rootId) => {
      maybeTrap(stage, tab, "session/prompt");
      tab.send(rootId, stage.random.pick(PROMPTS));
    },
  ],
  startChat: [
    1,
    (stage, tab) => {
      // Each stays open for a while, and a connection holds eight.
      if (stage.ledger.firstPrompts.length === 2) return;
      if (stage.random.chance(0.6)) setTrap(stage, tab, "session/new");
      tab.startChat();
    },
  ],
  attach: [
    2,
    (stage, tab, rootId) => {
      if (!stage.world.extensions) return;
      if (stage.random.chance(0.4)) setTrap(stage, tab, UPLOAD);
      tab.send(rootId, stage.random.pick(PROMPTS), true);
    },
  ],
  answer: [
    10,
    (stage, tab) => {
      // Sometimes in every tab at once.
      for (const each of stage.random.chance(0.2) ? stage.tabs : [tab]) {
        const id = [...each.shown.keys()].findLast((shown) => each.session(shown)?.ask);
        if (!id) continue;
        maybeTrap(stage, each, "an answer");
        each.answer(id);
      }
    },
  ],
  edit: [
    4,
    (stage, tab, rootId) => {
      if (stage.random.chance(0.6)) setTrap(stage, tab, "session/fork");
      tab.edit(rootId);
    },
  ],
  stop: [
    3,
    (stage, tab, rootId) => {
      maybeTrap(stage, tab, "session/cancel");
      tab.stop(rootId);
    },
  ],
  withdraw: [
    3,
    ({ world, random }, tab, rootId) => {
      const { queue = [], outbox = [] } = tab.session(rootId) ?? {};
      const prompt = random.pick([...queue, ...outbox]);
      if (prompt) tab.takeBack(rootId, prompt.commandId, world.extensions ? "withdraw" : "discard");
    },
  ],
  sendNow: [
    3,
    (stage, tab, rootId) => {
      const prompt = stage.random.pick([...(tab.session(rootId)?.queue ?? [])]);
      if (!prompt || !stage.world.extensions) return;
      if (stage.random.chance(0.4)) setTrap(stage, tab, STEER);
      tab.sendNow(rootId, prompt.commandId);
    },
  ],
  steer: [4, raceSteering],
  retry: [
    1,
    (_stage, tab, rootId) => {
      const failed = tab.session(rootId)?.outbox.find(({ status }) => status === "failed");
      if (failed) tab.retry(rootId, failed.commandId);
    },
  ],
  claim: [2, (_stage, tab, rootId) => tab.takeControl(rootId)],
  page: [
    3,
    (stage, tab) => {
      if (stage.random.chance(0.6)) setTrap(stage, tab, LOAD_EARLIER);
      const id = stage.random.pick(tab.partlyLoaded);
      if (id) return tab.loadEarlier(id);
      // A tab that has been open from the start has nothing earlier to load.
      stage.ledger.note(`${tab.name} reloads`);
      tab.reload(false);
    },
  ],
  // Left to chance, a tab would seldom open a session while a call on an earlier page runs.
  rejoin: [
    1,
    ({ ledger }, tab, rootId) => {
      tab.send(rootId, "overlap");
      setTimeout(() => (ledger.note(`${tab.name} reloads`), tab.reload(false)), 500);
    },
  ],
  navigate: [
    3,
    ({ random, rootIds, ledger }, tab, rootId) => {
      const children = tab.session(rootId)?.roster.map(({ sessionId }) => sessionId) ?? [];
      const id = random.pick([...rootIds, ...children]);
      // A child needs its root after a reload, so the first root and those with children stay.
      const stays = id === rootIds[0] || (rootIds.includes(id) && tab.shown.size > 2);
      if (!tab.shown.has(id) && tab.shown.size < MAX_SHOWN) tab.show(id);
      else if (!stays) tab.hide(id);
      ledger.note(`${tab.name} shows ${[...tab.shown.keys()].join()}`);
    },
  ],
  reload: [
    2,
    ({ random, ledger }, tab) => {
      const crashed = random.chance(0.3);
      ledger.note(`${tab.name} ${crashed ? "crashes and reloads" : "reloads"}`);
      tab.reload(crashed);
    },
  ],
  duplicate: [
    0.5,
    (stage, tab) => {
      const { tabs, ledger } = stage;
      if (tabs.length === MAX_TABS) return;
      ledger.note(`${tab.name} is duplicated`);
      if (tab.holdsPrompts) ledger.races.add("a prompt copied into a duplicated tab");
      for (const id of tab.deleting) ledger.deletedTwice.add(id);
      tabs.push(new Tab(tabName(tabs.length), stage, [...tab.shown.keys()], tab.items));
    },
  ],
  drop: [3, ({ ledger }, tab) => (ledger.note(`${tab.name} is cut off`), tab.network.cable?.cut())],
  // Left to chance, a drop would seldom fall within a message.
  dropInStream: [
    2,
    ({ ledger, random }, tab, rootId) => {
      tab.send(rootId, "stream");
      const cut = () => (ledger.note(`${tab.name} is cut off`), tab.network.cable?.cut());
      setTimeout(cut, random.pick([60, 100, 200]));
    },
  ],
  offline: [3, actOffline],
  halfOpen: [
    1,
    ({ ledger }, tab) => (ledger.note(`${tab.name} goes half-open`), tab.network.cable?.silence()),
  ],
  trap: [2, (stage, tab) => setTrap(stage, tab, stage.random.pick(MESSAGES))],
  focus: [3, ({ ledger }, tab) => (ledger.note(`${tab.name} gets focus`), tab.store.retry())],
  server: [4, strikeServer],
};

/** Left to chance, a steering prompt would seldom meet a turn's end, an answer or a Stop. */
function raceSteering(stage: Stage, tab: Tab, rootId: string): void {
  const { random, tabs, world } = stage;
  const other = random.pick(tabs.filter((each) => each.shown.has(rootId)));
  const answer = () => other.answer(rootId);
  const [script, rival] = random.pick<[string, () => void]>([
    ["listen", () => {}],
    [random.pick(["listen", "durable"]), answer],
    [random.pick(["listen", "hold"]), () => other.stop(rootId)],
  ]);
  function steer(looks = 0): void {
    if (rival === answer && looks < 20 && !other.session(rootId)?.ask)
      return void setTimeout(steer, 100, looks + 1);
    const byButton = world.extensions && random.chance(0.4);
    if (byButton && random.chance(0.6)) setTrap(stage, tab, STEER);
    else maybeTrap(stage, tab, "session/prompt");
    const withFile = world.extensions && random.chance(0.15);
    const commandId = tab.send(rootId, random.pick(["stream", "listen"]), withFile, !byButton);
    if (byButton) tab.sendNow(rootId, commandId);
    setTimeout(rival, random.pick([0, 4, 10, 30, 100]));
  }
  tab.send(rootId, script);
  setTimeout(steer, random.pick([0, 30, 100, 400, 600, 600]));
}

export function strikeServer({ world, random, ledger, tabs, rootIds }: Stage): void {
  const restoresNow = RESTORE in world.faults && random.chance(0.5);
  const [name, strike] = random.pick(
    Object.entries(world.faults).filter(([fault]) => !restoresNow || fault === RESTORE),
  );
  ledger.note(name);
  const struck = strike();
  if (name !== RESTORE) return;
  // One tab stays away, so that the others can write past its cursor.
  const away = random.pick(tabs);
  const rootId = rootIds[0]!;
  away.send(rootId, "burst");
  void Promise.resolve(struck).then(() => {
    away.network.goDown(30_000);
    const other = tabs.find((tab) => tab !== away);
    for (const script of ["burst", "stream"]) other?.send(rootId, script);
  });
}

export const tabName = (index: number): string => `tab ${"ABCD"[index]}`;

/**
 * Returns what takes one random step. Each schedule has a mix of its own, which leaves some kinds
 * out and stresses others: that finds more than one even mix does.
 */
export function stepper(stage: Stage): () => void {
  const { random, tabs, rootIds } = stage;
  const bag = Object.entries(STEPS).flatMap(([name, [weight, step]]) => {
    const stress = random.pick(name === "send" ? [2, 4] : [0, 2, 2, 6]);
    return Array.from({ length: weight * stress }, () => step);
  });
  return () => {
    const tab = random.pick(tabs);
    random.pick(bag)(stage, tab, random.pick(rootIds.filter((id) => tab.shown.has(id))));
  };
}

function maybeTrap(stage: Stage, tab: Tab, message: Trap["message"]): void {
  if (stage.random.chance(0.15)) setTrap(stage, tab, message);
}

function setTrap({ random, ledger }: Stage, tab: Tab, message: Trap["message"]): void {
  const loses = random.pick(["up", "down"] as const);
  ledger.note(`${tab.name} will lose ${loses === "up" ? "" : "what follows "}${message}`);
  tab.network.trap = { message, loses };
}
