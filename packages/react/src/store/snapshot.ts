import { shallow } from "zustand/vanilla/shallow";
import type { RosterEntry, SessionView } from "tantra-acp/client";
import { entryKeys, entryOf, rosterEntryOf } from "#entries";
import type { Asks } from "./asks.js";
import { isLive, isWriter, rootIdOf, viewIn, type Core } from "./core.js";
import { userKey, type Outbox } from "./outbox.js";
import type { Slot } from "./slot.js";
import type { RosterItem, SessionPhase, SessionState } from "./types.js";
import { isReader } from "./writer.js";

/** The part of a session's state that a streamed chunk cannot change. */
export type Summary = Omit<SessionState, "entries" | "entryKeys">;

const NONE: readonly never[] = [];

export const BLANK_SUMMARY: Summary = {
  phase: "waiting",
  state: null,
  running: false,
  title: null,
  configOptions: NONE,
  usage: null,
  plan: NONE,
  compactions: NONE,
  notices: NONE,
  queue: NONE,
  outbox: NONE,
  members: NONE,
  parentId: null,
  roster: NONE,
  ask: undefined,
  writer: false,
  needsControl: false,
};

/** The state of a session that is not retained yet, as on the server and in a first render. */
export const BLANK_SESSION = withEntries(BLANK_SUMMARY, undefined);

export function withEntries(summary: Summary, view: SessionView | undefined): SessionState {
  const keys = view && entryKeys(view);
  const state = { ...summary, entryKeys: keys?.length ? keys : NONE };
  // Not enumerable, so that a spread or a comparison of the state does not build the array.
  const get = (): SessionState["entries"] => (keys?.length ? view!.entries : NONE);
  return Object.defineProperty(state, "entries", { get }) as SessionState;
}

export function keep<Value>(old: Value, next: Value): Value {
  return shallow(old, next) ? old : next;
}

function keepEach<Item>(old: readonly Item[], next: readonly Item[] = NONE): readonly Item[] {
  const items = next.map((item, index) => keep(old[index]!, item));
  return keep(old, items);
}

/** Whatever equals its counterpart in `old` is taken from there. */
export function summarize(
  core: Core,
  slot: Slot,
  outbox: Outbox,
  asks: Asks,
  old: Summary,
): Summary {
  const root = core.slots.get(rootIdOf(core, slot.id)) ?? slot;
  const { feed } = slot;
  const view = viewIn(slot);
  const asChild = rosterEntryOf(root.feed.transcript, slot.id);
  const state = view?.state ?? asChild?.state ?? null;
  const roster = branchOf(root.feed.transcript.roster, slot.id);
  const states = [state, ...roster.map((child) => child.state)].map(
    (each) => each?.state ?? "idle",
  );
  const branch = root === slot ? undefined : [slot.id, ...roster.map((child) => child.sessionId)];
  const ask = asks.pendingIn(root, branch);
  const sent = outbox.itemsOf(slot);
  const queue = view?.queue.filter(
    (queued) =>
      queued &&
      !entryOf(view, userKey(queued.commandId)) &&
      !sent.some(({ commandId }) => commandId === queued.commandId),
  );
  // Without the extensions, a reader knows of an ask only by the state.
  const waits =
    ask !== undefined ||
    states.includes("requires_action") ||
    sent.some(({ status }) => status === "held");

  return keep(old, {
    phase: phaseOf(core, slot, old.phase),
    state,
    running: states.some((each) => each !== "idle"),
    title: view?.title ?? asChild?.title ?? null,
    configOptions: keepEach(old.configOptions, view?.configOptions),
    usage: keep(old.usage, feed.usage),
    plan: keepEach(old.plan, feed.plan?.entries),
    compactions: keep(old.compactions, feed.compactions),
    notices: keep(old.notices, slot.notices),
    queue: keepEach(old.queue, queue),
    outbox: keepEach(old.outbox, sent),
    members: keepEach(old.members, feed.members),
    parentId: asChild?.parentId ?? null,
    roster: keepEach(old.roster, roster),
    ask: keep(old.ask, ask),
    writer: isWriter(core, slot),
    needsControl: waits && isReader(core, root),
  });
}

function phaseOf(core: Core, slot: Slot, old: SessionPhase): SessionPhase {
  if (slot.link === "missing") {
    // It may be a child of a session whose roster is still on its way.
    const unsure = [...core.slots.values()].some(({ link }) => link === "opening");
    return unsure && (old === "waiting" || old === "replaying") ? "waiting" : "not_found";
  }
  if (isLive(core, slot)) return "live";
  if (slot.synced) return "stale";
  return slot.link === "opening" || slot.link === "open" ? "replaying" : "waiting";
}

/** Depth first, which is the order of a tree on a page. */
function branchOf(roster: Readonly<Record<string, RosterEntry>>, topId: string): RosterItem[] {
  const children = new Map<string, string[]>();
  for (const [id, { parentId }] of Object.entries(roster)) {
    if (id !== topId && !children.get(parentId)?.push(id)) children.set(parentId, [id]);
  }
  const below = (parentId: string, depth: number): RosterItem[] =>
    (children.get(parentId) ?? []).flatMap((sessionId) => [
      { sessionId, depth, ...roster[sessionId]! },
      ...below(sessionId, depth + 1),
    ]);
  return below(topId, 1);
}
