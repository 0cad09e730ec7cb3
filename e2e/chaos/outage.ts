import type { PendingAction } from "tantra-acp/react";
import type { Setting, Tab } from "./tab.js";

export interface Stage extends Setting {
  tabs: Tab[];
  rootIds: string[];
  /** Sessions that no tab shows, each for one user to delete. */
  spareIds: string[];
  /** The sessions of earlier schedules on the same store. */
  earlierIds: Set<string>;
}

/** Long enough for a store to publish, and shorter than any outage. */
const GLANCE_MS = 50;

export const MODELS = Array.from({ length: 100 }, (_, n) => `model-${n}`);

/** Cuts one tab off, for a moment or for minutes, and has its user act meanwhile. */
export function actOffline(stage: Stage, tab: Tab, rootId: string): void {
  const { world, random, ledger } = stage;
  const { store, network } = tab;
  const ms = random.pick(world.pace.outages ?? [200]);
  ledger.note(`${tab.name} goes offline for ${ms} ms`);
  network.goDown(ms);
  const matches = act(stage, tab, rootId);
  const undoes = random.chance(0.5);
  const tabCount = stage.tabs.length;
  setTimeout(() => {
    const { sessions } = store.getState();
    if (!matches || store !== tab.store || !network.isDown) return;
    const action = [...sessions.values()].flatMap(({ pending }) => pending).findLast(matches);
    // On real time, a busy machine may not have published yet.
    if (!action && world.pace.outages)
      ledger.fault(`An act of ${tab.name} does not show as waiting`);
    // A tab that was duplicated meanwhile has a copy of the act.
    if (action?.status !== "held" || !undoes || stage.tabs.length > tabCount) return;
    ledger.note(`${tab.name} takes back ${JSON.stringify(action)}`);
    ledger.races.add("an action taken back offline");
    ledger.undone.push(action);
    store.session(action.sessionId).discard(action.commandId);
  }, GLANCE_MS);
}

/** Returns how to tell the act among those that wait, unless it is a prompt. */
function act(stage: Stage, tab: Tab, rootId: string): ((action: PendingAction) => boolean) | void {
  const { world, random, ledger, spareIds } = stage;
  const { list } = tab.store;
  const stops = tab.session(rootId)?.running && random.chance(0.6);
  const kind = stops
    ? "stop"
    : random.pick(["stop", "rename", "delete", "option", "send"] as const);
  const n = ++ledger.offlineActs;
  ledger.note(`${tab.name} acts offline: ${kind}`);
  if (kind === "stop") {
    tab.stop(rootId);
    // Often another user goes on meanwhile.
    const other = stage.tabs.find((each) => each !== tab);
    if (random.chance(0.7)) other?.send(rootId, "approve");
  } else if (kind === "rename" && world.extensions) {
    void list.rename(rootId, `Title ${n}`);
    return (action) => action.kind === "rename" && action.title === `Title ${n}`;
  } else if (kind === "delete" && spareIds.length > 0) {
    const sessionId = spareIds.pop()!;
    list.delete(sessionId).then(
      () => ledger.deleted.add(sessionId),
      () => {},
    );
    return (action) => action.kind === "delete" && action.sessionId === sessionId;
  } else if (kind === "option" && tab.session(rootId)?.configOptions.length) {
    tab.store.session(rootId).setModel(MODELS[n]!);
    return (action) => action.kind === "option" && action.value === MODELS[n];
  } else tab.send(rootId, "stream");
}
