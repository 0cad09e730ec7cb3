/** The app of a schedule with approvers: its agent, its rules, and a record of what it did. */
import { scenario, type RuntimeEvent, type ScriptTurn } from "tantra-acp/server";
import type { AskRequest, TestServerOptions } from "tantra-acp/server";
import { sleep } from "../../dev-server/src/support/timing.js";
import type { Ledger } from "./ledger.js";
import type { Random } from "./random.js";
import { PLANNED_FAILURE } from "./scenario.js";

/** The largest refund that each may approve. Only Ada may open the chats, and Eve works elsewhere. */
export const LIMITS: Record<string, number> = { ada: 100, mia: 1000, max: Infinity, eve: 0 };
export const REQUESTER = "ada";
export const SUMS = [50, 50, 500, 500, 5000];

/** It is in each prompt, title and reply, and in no ask. */
export const PRIVATE = "private";

export interface Refund {
  /** Unique in its schedule. */
  n: number;
  sum: number;
  expiresInMs?: number;
  /** `view` hides its ask, so only the backend or the deadline can end that. */
  secret?: boolean;
}

/** A prompt, as JSON. */
export interface Order {
  note: typeof PRIVATE;
  refunds: Refund[];
  /** The child that asks. Without one, the root does. */
  via?: "durable" | "fragile";
}

export const refundIdOf = (request: AskRequest): number =>
  Number(/#(\d+)/.exec(JSON.stringify(request))![1]);

export class Shop {
  readonly refunds = new Map<number, Refund>();
  /** The input of each run of the tool, and when it ran. */
  readonly paid: { n: number; sum: number; at: number }[] = [];
  /** The events whose handler has returned, in that order. */
  readonly heard: RuntimeEvent[] = [];
  readonly options: TestServerOptions;

  constructor(random: Random, ledger: Ledger) {
    const work = (t: ScriptTurn): Promise<unknown> => this.#work(t);
    const subagents = { durable: scenario(work, { durable: true }), fragile: scenario(work) };
    this.options = {
      scenario: scenario(work, { durable: true, subagents, onChild: () => {} }),
      user({ searchParams }) {
        const id = searchParams.get("user")!;
        return { principal: id, submittedBy: id };
      },
      scope: ({ submittedBy = "" }) => ({ owner: submittedBy, org: "acme" }),
      // Eve's filter matches too, so that only `policy` keeps her out.
      shared: () => [{ org: "acme" }],
      policy: ({ operation, auth: { submittedBy = "" }, root, ask }) =>
        operation === "answer"
          ? Object(ask?.call?.input).sum <= LIMITS[submittedBy]!
          : root.metadata.owner === submittedBy,
      view: (logged) =>
        logged.event.type === "ask_raised" &&
        this.refunds.get(refundIdOf(logged.event.request))!.secret
          ? undefined
          : logged,
      onEvent: async (event) => {
        if (random.chance(0.3)) await sleep(random.pick([5, 200]));
        if (random.chance(0.1)) throw new Error(PLANNED_FAILURE);
        if (this.heard.some(({ id }) => id === event.id)) ledger.races.add("an event heard twice");
        this.heard.push(event);
      },
    };
  }

  mayAnswer(user: string, n: number): boolean {
    const { sum, secret } = this.refunds.get(n)!;
    return !secret && sum <= LIMITS[user]!;
  }

  async #work(t: ScriptTurn): Promise<unknown> {
    const { refunds, via }: Order = JSON.parse(t.text);
    await t.say([`A ${PRIVATE} reply.`]);
    if (via && t.session.parentId === null) return t.spawn(via, t.text);
    const calls = refunds.map(({ n, sum, expiresInMs }) =>
      t.tool({
        name: "refund",
        input: { n, sum },
        approval: { title: `Refund #${n}?`, editable: true, expiresInMs },
        run: async ({ input }) => {
          this.paid.push({ ...(input as Refund), at: Date.now() });
          await sleep(20);
        },
      }),
    );
    return Promise.all(calls);
  }
}
