import type { Rights } from "#protocol";
import { entryKeys, rosterEntryOf } from "../transcript/entries.js";
import type { RosterEntry, SessionView } from "../transcript/types.js";
import { Asks } from "./asks.js";
import type { Conversation } from "./conversation.js";
import type { Aside, Feed } from "./feed.js";
import { outboxItems } from "./prompts.js";
import type { RosterItem, SessionPhase, CoreSessionState } from "./types.js";

/** The part of a session's state that a streamed chunk cannot change. */
type Summary = Omit<CoreSessionState, "entries" | "entryKeys">;

/** One conversation at one moment: what an app reads, and what the rows of a list are read from. */
export interface Snapshot {
  readonly state: CoreSessionState;
  readonly summary: Summary;
  readonly view: SessionView | undefined;
  /** It goes on changing. There is none for a session that is not retained yet. */
  readonly feed?: Feed;
  /** The feed's at that moment. */
  readonly turn?: number;
  readonly asides?: Aside[];
  readonly asideCount?: number;
}

const NONE: readonly never[] = [];

function allRights(given: boolean): Rights {
  return {
    prompt: given,
    cancel: given,
    fork: given,
    configure: given,
    rename: given,
    delete: given,
  };
}

export const BLANK_SUMMARY: Summary = {
  phase: "waiting",
  state: null,
  running: false,
  title: null,
  configOptions: NONE,
  usage: null,
  memberUsage: NONE,
  plan: NONE,
  planText: null,
  compactions: NONE,
  notices: NONE,
  queue: NONE,
  steerable: false,
  outbox: NONE,
  pending: NONE,
  members: NONE,
  commands: NONE,
  suggestions: NONE,
  can: allRights(true),
  userId: null,
  parentId: null,
  roster: NONE,
  asks: NONE,
  ask: undefined,
  writer: false,
  needsControl: false,
  created: null,
};

/** Each state without its `entries`, which a spread would build. */
const plainFields = new WeakMap<CoreSessionState, Omit<CoreSessionState, "entries">>();

/** Later snapshots keep the `extra` fields, until a part of the session has values for them. */
export function blankSnapshot(extra: object): Snapshot {
  const summary = { ...BLANK_SUMMARY, ...extra };
  return { state: stateOf(summary, undefined), summary, view: undefined };
}

/** Shares whatever did not change with `old`. With `onlyText`, just chunks have come since. */
export function takeSnapshot(session: Conversation, old: Snapshot, onlyText: boolean): Snapshot {
  const { feed } = session;
  const { view, turn, asides } = feed;
  const summary = onlyText ? old.summary : summarize(session, old.summary);
  const state = summary === old.summary && view === old.view ? old.state : stateOf(summary, view);
  return { state, summary, view, feed, turn, asides, asideCount: asides.length };
}

function stateOf(summary: Summary, view: SessionView | undefined): CoreSessionState {
  const keys = view && entryKeys(view);
  const fields = { ...summary, entryKeys: keys?.length ? keys : NONE };
  const state = {
    ...fields,
    get entries() {
      return keys?.length ? view!.entries : NONE;
    },
  };
  plainFields.set(state, fields);
  return state;
}

/** A copy of a state with more fields, whose `entries` is still built only when it is read. */
export function extendState<State extends CoreSessionState, Extra>(
  state: State,
  extra: Extra,
): State & Extra {
  return {
    ...(plainFields.get(state) as State),
    ...extra,
    get entries() {
      return state.entries;
    },
  };
}

/** Whether `entryInfoOf` can differ even for entries that no update was about. */
export function entryInfoDiffers(old: Snapshot, next: Snapshot): boolean {
  return (
    old.asides !== next.asides ||
    old.turn !== next.turn ||
    old.asideCount !== next.asideCount ||
    old.summary.userId !== next.summary.userId ||
    old.summary.members !== next.summary.members
  );
}

/** `old`, if `next` has the very same fields or items. */
export function keep<Value>(old: Value, next: Value): Value {
  if (!old || !next || typeof next !== "object") return next;
  const keys = Object.keys(next) as (keyof Value)[];
  const same =
    keys.length === Object.keys(old).length && keys.every((key) => old[key] === next[key]);
  return same ? old : next;
}

export function keepEach<Item>(
  old: readonly Item[],
  next: readonly Item[] = NONE,
): readonly Item[] {
  const items = next.map((item, index) => keep(old[index]!, item));
  return keep(old, items);
}

function summarize(session: Conversation, old: Summary): Summary {
  const { id, root, feed } = session;
  const { view } = feed;
  const asChild = rosterEntryOf(root.feed.transcript, id);
  const state = view?.state ?? asChild?.state ?? null;
  const roster = branchOf(root.feed.transcript.roster, id);
  const states = [state, ...roster.map((child) => child.state)].map(
    (each) => each?.state ?? "idle",
  );
  const branch = root === session ? undefined : [id, ...roster.map((child) => child.sessionId)];
  const asks = keepEach(old.asks, root.part(Asks).pending(branch));
  const outbox = outboxItems(session);
  const queue = view?.queue.filter(
    ({ commandId }) => !feed.hasPrompt(commandId) && !session.outbox.get(commandId),
  );
  const memberUsage = feed.members.flatMap((member) => {
    const usage = feed.memberUsage.get(member.id);
    return usage ? { member, usage } : [];
  });
  const offers = root === session ? session.host.offers() : undefined;
  const unprompted = feed.isIdle && outbox.length === 0 && !queue?.length;
  // Only without the extensions does an ask need the writer, and a reader knows of it by the state.
  const waits =
    (!root.dialect.extensions && (asks.length > 0 || states.includes("requires_action"))) ||
    outbox.some(({ status }) => status === "held");

  return keep(old, {
    ...old,
    phase: phaseOf(session, old.phase),
    state,
    running: states.some((each) => each !== "idle" && each !== "unknown"),
    title: view?.title ?? asChild?.title ?? null,
    configOptions: keepEach(old.configOptions, view?.configOptions),
    usage: keep(old.usage, feed.usage),
    memberUsage: keepEach(old.memberUsage, memberUsage),
    plan: keepEach(old.plan, feed.plan.steps),
    planText: feed.plan.text,
    compactions: keep(old.compactions, feed.compactions),
    notices: keep(old.notices, session.notices.list(view?.configOptions)),
    queue: keepEach(old.queue, queue),
    steerable: feed.steerable,
    outbox: keepEach(old.outbox, outbox),
    pending: keepEach(old.pending, session.pending),
    members: keepEach(old.members, feed.members),
    commands: keepEach(old.commands, feed.commands ?? offers?.commands),
    suggestions: keep(old.suggestions, unprompted ? suggestionsOf(session, offers) : NONE),
    can: keep(old.can, rightsIn(session)),
    userId: root.feed.access?.userId ?? null,
    parentId: asChild?.parentId ?? null,
    roster: keepEach(old.roster, roster),
    asks,
    ask: asks[0],
    writer: session.isWriter,
    needsControl: waits && root.isReader,
    ...session.state,
  });
}

function rightsIn(session: Conversation): Rights {
  if (session.root !== session) return allRights(false);
  const { extensions: fork, renames: rename, deletes } = session.host.engine.dialect;
  return session.feed.access?.can ?? { ...allRights(true), fork, rename, delete: deletes };
}

function suggestionsOf(
  { feed, wasWhole }: Conversation,
  offers: Pick<CoreSessionState, "suggestions"> | undefined,
): readonly string[] {
  if (feed.view && entryKeys(feed.view).length > 0) return feed.suggestions;
  return (wasWhole && offers?.suggestions) || NONE;
}

function phaseOf(session: Conversation, old: SessionPhase): SessionPhase {
  if (session.phase === "missing") {
    // It may be a child of a session whose roster is still on its way.
    const unsure = session.host.engine.sessions.all().some(({ isOpening }) => isOpening);
    return unsure && (old === "waiting" || old === "replaying") ? "waiting" : "not_found";
  }
  if (session.isLive) return "live";
  if (session.wasWhole) return "stale";
  return session.isOpening || session.phase === "open" ? "replaying" : "waiting";
}

/** Depth first, which is the order of a tree on a page. */
export function branchOf(
  roster: Readonly<Record<string, RosterEntry>>,
  topId: string,
): RosterItem[] {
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
