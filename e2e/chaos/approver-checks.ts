/** What must hold in a schedule with approvers. Each check yields its complaints. */
import { isDeepStrictEqual } from "node:util";
import type { AskResponse, EventOf, LoggedEvent } from "tantra-acp/server";
import { PAGE_SIZE, type ApproverTab } from "./approver-tab.js";
import { LIMITS, refundIdOf, REQUESTER, type Shop } from "./shop.js";
import type { Setting } from "./tab.js";
import { readHeaders } from "./truth.js";

export const BACKEND = "backend";

/** An answer that someone gave, whether or not it counted. */
export interface Attempt {
  /** A user, or `BACKEND` and a number. */
  by: string;
  askId: string;
  allow: boolean;
  input?: { n: number; sum: number };
  /** Whether its sender takes it to have counted. Undefined if they cannot know. */
  believed: () => boolean | undefined;
}

export interface Stage extends Setting {
  shop: Shop;
  rootIds: string[];
  tabs: ApproverTab[];
  attempts: Attempt[];
}

export interface StoredAsk extends EventOf<"ask_raised"> {
  sessionId: string;
  n: number;
  /** The events that ended it. There must be only one. */
  endings: LoggedEvent[];
  answer?: Extract<AskResponse, { kind: "approval" }> & { by?: string; at: string };
}

export interface Truth {
  asks: StoredAsk[];
  events: LoggedEvent[];
}

type Check = (stage: Stage, truth: Truth) => Iterable<string>;

export async function readTruth({ world, rootIds }: Stage): Promise<Truth> {
  const events: LoggedEvent[] = [];
  for (const { id, lastSeq } of await readHeaders(world, rootIds))
    events.push(...(await world.journal.readEvents(id, 0, lastSeq)));
  const asks = events.flatMap(({ sessionId, event: raised }): StoredAsk[] => {
    if (raised.type !== "ask_raised") return [];
    const endings = events.filter(({ event }) =>
      event.type === "ask_answered" || event.type === "ask_withdrawn"
        ? event.askId === raised.askId
        : "withdrawnAsks" in event && event.withdrawnAsks.includes(raised.askId),
    );
    const { event, at = "" } = endings[0] ?? {};
    const answer =
      event?.type === "ask_answered" && event.response.kind === "approval"
        ? { ...event.response, by: event.submittedBy, at }
        : undefined;
    return [{ ...raised, sessionId, n: refundIdOf(raised.request), endings, answer }];
  });
  return { asks, events };
}

export const pendingIn = ({ asks }: Truth): StoredAsk[] =>
  asks.filter(({ endings }) => endings.length === 0);

const won = ({ by, allow, input }: Attempt, { answer }: StoredAsk): boolean =>
  answer?.by === by && answer.allow === allow && isDeepStrictEqual(answer.input, input);

const asksEndOnce: Check = function* (_stage, { asks }) {
  for (const { n, endings, expiresAt, answer } of asks) {
    if (endings.length > 1) yield `The ask for refund ${n} ended ${endings.length} times`;
    if (expiresAt === undefined) continue;
    if (endings.length === 0 && Date.parse(expiresAt) < Date.now())
      yield `The ask for refund ${n} has outlived its deadline`;
    if (answer && answer.at >= expiresAt !== (answer.expired ?? false))
      yield `The ask for refund ${n} ended on the wrong side of its deadline`;
  }
};

const answersWereGiven: Check = function* ({ shop, attempts }, { asks }) {
  for (const ask of asks) {
    const { n, askId, answer } = ask;
    const own = attempts.filter((attempt) => attempt.askId === askId);
    for (const attempt of own) {
      const believed = attempt.believed();
      if (believed !== undefined && believed !== won(attempt, ask))
        yield `${attempt.by} was not told the truth about their answer to refund ${n}`;
    }
    if (!answer || (answer.expired && !answer.allow)) continue;
    const { by = "nobody", input = shop.refunds.get(n) } = answer;
    if (!own.some((attempt) => won(attempt, ask)))
      yield `Refund ${n} got an answer that nobody gave`;
    if (!by.startsWith(BACKEND) && !(shop.mayAnswer(by, n) && Object(input).sum <= LIMITS[by]!))
      yield `Refund ${n} was answered by ${by}, who may not give that answer`;
  }
};

const toolsRanAsApproved: Check = function* ({ shop }, { asks }) {
  for (const { n, sum, at } of shop.paid) {
    if (shop.paid.filter((run) => run.n === n).length > 1) yield `Refund ${n} was paid twice`;
    const answer = asks.findLast((ask) => ask.n === n)?.answer;
    const approved = Object(answer?.input ?? shop.refunds.get(n)).sum;
    if (!answer?.allow || Date.parse(answer.at) > at || sum !== approved)
      yield `Refund ${n} was paid without an approval`;
  }
};

const tabsShowWhatWaits: Check = function* ({ shop, tabs }, truth) {
  const pending = pendingIn(truth);
  for (const { user, store, chatAsks } of tabs) {
    const own = pending.filter(({ n }) => shop.mayAnswer(user, n)).map(({ askId }) => askId);
    const { asks = [], count } = store.getState().inbox ?? {};
    const shown = asks.filter(
      ({ askId, status }) => own.includes(askId) && status === "answerable",
    );
    if (count !== own.length || shown.length !== Math.min(own.length, PAGE_SIZE))
      yield `${user}'s inbox shows ${shown.length} of ${count}, and ${own.length} wait`;
    if (user !== REQUESTER) continue;
    const expected = pending
      .filter(({ n }) => !shop.refunds.get(n)!.secret)
      .map(({ askId }) => `${askId} ${own.includes(askId)}`);
    const listed = chatAsks.map(({ askId, canAnswer }) => `${askId} ${canAnswer}`);
    if (!isDeepStrictEqual(listed.toSorted(), expected.toSorted()))
      yield `${user}'s chats show the asks [${listed.join()}], and [${expected.join()}] wait`;
  }
};

const eventsWereHeard: Check = function* ({ shop }, { asks, events }) {
  // A repeat has the same id.
  const heard = [...new Map(shop.heard.map((event) => [event.id, event])).values()];
  for (const { askId, n, endings, answer } of asks) {
    const outcome = answer?.expired ? "expired" : answer ? `answered ${answer.by}` : "withdrawn";
    const expected = ["raised", ...endings.map(() => outcome)].join();
    const story = heard
      .filter((event) => "askId" in event && event.askId === askId)
      .map((it) =>
        it.type === "ask_settled" ? `${it.outcome} ${it.answeredBy ?? ""}`.trim() : "raised",
      )
      .join();
    if (story !== expected) yield `Of refund ${n}, onEvent heard "${story}" and not "${expected}"`;
  }
  const stored = {
    call_ended: events.filter(({ event }) => event.type === "tool_call_completed"),
    turn_ended: events.filter(({ event }) => "withdrawnAsks" in event),
  };
  for (const [type, { length }] of Object.entries(stored)) {
    const times = heard.filter((event) => event.type === type).length;
    if (times !== length) yield `onEvent heard ${type} ${times} times, and not ${length}`;
  }
};

/** Only a crash or a Stop may come between an approval and its tool, and each leaves its mark. */
const allIsDone: Check = function* ({ shop }, truth) {
  for (const { n } of pendingIn(truth)) yield `The ask for refund ${n} is stuck`;
  for (const { n, answer, call, sessionId } of truth.asks) {
    const wasCutOff = truth.events.some(
      ({ event, ...logged }) =>
        logged.sessionId === sessionId &&
        event.type === "tool_call_completed" &&
        event.sampleId === call?.sampleId &&
        event.callId === call?.callId &&
        ["unknown", "stopped", "not_run"].includes(event.outcome),
    );
    if (answer?.allow && !wasCutOff && !shop.paid.some((run) => run.n === n))
      yield `Refund ${n} was allowed, and never paid`;
  }
};

export const WHEN_CALM = [
  asksEndOnce,
  answersWereGiven,
  toolsRanAsApproved,
  tabsShowWhatWaits,
  eventsWereHeard,
];

export const AT_REST = [...WHEN_CALM, allIsDone];
