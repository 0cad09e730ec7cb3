import { ANSWER_ASK, EXTENSION_VERSION, newCommandId } from "#protocol";
import { sleep } from "../../dev-server/src/support/timing.js";
import { AT_REST, BACKEND, pendingIn, readTruth, WHEN_CALM } from "./approver-checks.js";
import type { Attempt, Stage, StoredAsk } from "./approver-checks.js";
import { ApproverTab } from "./approver-tab.js";
import { LIMITS, PRIVATE, REQUESTER, SUMS, type Order, type Shop } from "./shop.js";
import type { Setting } from "./tab.js";
import { readHeaders, withClient } from "./truth.js";
import { strikeServer } from "./users.js";

const DEADLINES = [undefined, undefined, undefined, 30, 300, 3000, 20_000];

type Step = (stage: Stage, tab: ApproverTab) => unknown;

function order({ shop, tabs, rootIds, random, ledger }: Stage): void {
  const refunds = Array.from({ length: random.pick([1, 1, 2, 4]) }, (_, index) => ({
    n: shop.refunds.size + index + 1,
    sum: random.pick(SUMS),
    expiresInMs: random.pick(DEADLINES),
    secret: random.chance(0.1) || undefined,
  }));
  for (const refund of refunds) shop.refunds.set(refund.n, refund);
  const via = random.pick([undefined, undefined, "durable", "fragile"] as const);
  const text = JSON.stringify({ note: PRIVATE, refunds, via } satisfies Order);
  ledger.note(`${REQUESTER} sends ${text}`);
  tabs[0]!.store.session(random.pick(rootIds)).send(text);
}

/** An edit may go past its user's limit. */
function randomAnswer({ random }: Stage, n: number): Pick<Attempt, "allow" | "input"> {
  const allow = random.chance(0.7);
  return allow && random.chance(0.3)
    ? { allow, input: { n, sum: random.pick(SUMS) + 1 } }
    : { allow };
}

function click(stage: Stage, tab: ApproverTab, { askId, n }: StoredAsk): void {
  const { attempts, random, ledger } = stage;
  const ask = random.pick(tab.offered.filter((each) => each.askId === askId));
  const { user: by, warnings } = tab;
  // A second click can come before the page has drawn the first, and is then ignored.
  const isFirst = !attempts.some((other) => other.by === by && other.askId === askId);
  if (ask?.kind !== "approval") return;
  const answer = randomAnswer(stage, n);
  ledger.note(`${by} answers refund ${n} with ${JSON.stringify(answer)}`);
  const believed = () => (isFirst && tab.warnings === warnings) || undefined;
  attempts.push({ by, askId, ...answer, believed });
  ask.respond(answer);
}

async function answerFromBackend(stage: Stage, { askId, n }: StoredAsk): Promise<void> {
  const { world, attempts, ledger } = stage;
  const [by, answer] = [`${BACKEND} ${attempts.length}`, randomAnswer(stage, n)];
  let counted: boolean | undefined;
  ledger.note(`${by} answers refund ${n} with ${JSON.stringify(answer)}`);
  attempts.push({ by, askId, ...answer, believed: () => counted });
  // In an outage or a restart it throws, and the answer may or may not have been stored.
  counted = await (await world.runtime!()).answerAsk(askId, answer, { by }).catch(() => undefined);
}

/** A page that is out of date, or not ours, can send an answer for which ours shows no button. */
function answerUnoffered({ world, attempts, ledger }: Stage, by: string, ask: StoredAsk): void {
  const { sessionId, askId, n } = ask;
  ledger.note(`${by} allows refund ${n} with no button`);
  attempts.push({ by, askId, allow: true, believed: () => undefined });
  const socket = world.dial(by);
  const call = (id: number, method: string, params: object): void =>
    socket.send(JSON.stringify({ jsonrpc: "2.0", id, method, params }));
  const _meta = { tantra: { version: 1 }, "tantra-acp": { version: EXTENSION_VERSION } };
  const hello = { protocolVersion: 2, info: { name: by, version: "1" }, capabilities: { _meta } };
  const result = { outcome: { outcome: "selected", optionId: "allow" } };
  socket.addEventListener("open", () => call(1, "initialize", hello));
  socket.addEventListener("message", ({ data }) => {
    if (JSON.parse(String(data)).id !== 1) return socket.close();
    call(2, ANSWER_ASK, { sessionId, askId, commandId: newCommandId(), result });
  });
}

/** A step about one of the asks that wait. With none, Ada asks for more. */
function onAnAsk(act: (stage: Stage, tab: ApproverTab, ask: StoredAsk) => unknown): Step {
  return async (stage, tab) => {
    const ask = stage.random.pick(pendingIn(await readTruth(stage)));
    return ask ? act(stage, tab, ask) : order(stage);
  };
}

/** All answer within a few ms: of now, or of the deadline. */
const race = onAnAsk(async (stage, _tab, ask) => {
  const { random, tabs } = stage;
  const soon = (act: () => unknown) => setTimeout(act, random.pick([0, 0, 2, 10, 40]));
  if (ask.expiresAt && random.chance(0.6))
    await sleep(Math.max(0, Date.parse(ask.expiresAt) - Date.now() - random.pick([1, 10, 30])));
  for (const tab of tabs) soon(() => click(stage, tab, ask));
  if (random.chance(0.7)) soon(() => answerFromBackend(stage, ask));
  if (random.chance(0.3)) soon(() => strikeServer(stage));
  await sleep(40);
});

/** Each with its weight. */
const STEPS: [number, Step][] = [
  [4, order],
  [6, race],
  [2, onAnAsk(click)],
  [1, onAnAsk((stage, _tab, ask) => void answerFromBackend(stage, ask))],
  [2, onAnAsk((stage, { user }, ask) => answerUnoffered(stage, user, ask))],
  [3, strikeServer],
  [1, ({ ledger }, tab) => (ledger.note(`${tab.user} reloads`), tab.reload())],
  [1, ({ ledger }, tab) => (ledger.note(`${tab.user} is cut off`), tab.network.cable?.cut())],
  [
    2,
    ({ ledger, random }, { user, network }) => {
      network.trap = { message: "an answer", loses: random.pick(["up", "down"] as const) };
      ledger.note(`${user}'s socket will break ${network.trap.loses} at an answer`);
    },
  ],
  [
    1,
    ({ ledger, random, tabs, rootIds }) => {
      ledger.note(`${REQUESTER} stops a chat`);
      tabs[0]!.store.session(random.pick(rootIds)).cancel();
    },
  ],
];

/** Races a requester, two approvers, an outsider, the backend and deadlines. Throws if a promise was broken. */
export async function playApprovers(setting: Setting, steps: number, shop: Shop): Promise<void> {
  const { world, ledger, random } = setting;
  const rootIds = await withClient(
    { ...world, dial: () => world.dial(REQUESTER) },
    async (client) =>
      (await Promise.all([client.newSession(), client.newSession()])).map((made) => made.sessionId),
  );
  const tabs = Object.keys(LIMITS).map((user) => new ApproverTab(user, setting, shop, rootIds));
  const stage: Stage = { ...setting, shop, rootIds, tabs, attempts: [] };
  const bag = STEPS.flatMap(([weight, step]) => Array.from({ length: weight }, () => step));
  try {
    for (let taken = 0; taken < steps; taken++) {
      await sleep(random.pick(world.pace.pauses));
      await random.pick(bag)(stage, random.pick(tabs));
    }
    ledger.note("the faults end");
    for (const { network } of tabs) network.trap = undefined;
    await world.heal();
    await sleep(world.pace.reapMs + world.pace.quietMs);
    await eventually(stage, WHEN_CALM);

    ledger.note("the backend answers the rest");
    while ((await readHeaders(world, rootIds)).some(({ status }) => status !== "idle")) {
      for (const ask of pendingIn(await readTruth(stage))) await answerFromBackend(stage, ask);
      await sleep(world.pace.pollMs / 5);
    }
    await eventually(stage, AT_REST);
    await noteRaces(stage);
  } finally {
    for (const { store } of tabs) store.close();
  }
}

async function eventually(stage: Stage, checks: typeof AT_REST): Promise<void> {
  const { world, ledger } = stage;
  for (let looks = 1; ; looks++) {
    const truth = await readTruth(stage);
    const problems = [...ledger.faults, ...checks.flatMap((check) => [...check(stage, truth)])];
    if (problems.length === 0) return;
    if (looks === world.pace.looks) throw new Error(problems.join("\n"));
    await sleep(world.pace.pollMs);
  }
}

async function noteRaces(stage: Stage): Promise<void> {
  const { races } = stage.ledger;
  for (const { askId, answer } of (await readTruth(stage)).asks) {
    const senders = stage.attempts.flatMap((attempt) =>
      attempt.askId === askId ? attempt.by : [],
    );
    const byBackend = senders.some((by) => by.startsWith(BACKEND));
    const byApprover = answer?.by === "mia" || answer?.by === "max";
    if (answer?.expired && senders.length > 0) races.add("an answer beaten by the deadline");
    if (byApprover && byBackend) races.add("the backend beaten by an approver");
    if (byApprover && senders.includes("mia") && senders.includes("max"))
      races.add("an ask answered by two approvers");
    if (answer?.by?.startsWith(BACKEND) && senders.includes(REQUESTER))
      races.add("the requester beaten by the backend");
  }
}
