import { ANSWER_ASK, type WebSocketLike } from "#protocol";
import { Cable, type Direction } from "./cable.js";
import type { Ledger, Race } from "./ledger.js";
import type { Random } from "./random.js";
import type { World } from "./world.js";

const ANSWER = "an answer";
export const LOAD_EARLIER = "_tantra_acp/session/load_earlier";
export const UPLOAD = "_tantra_acp/file/upload";
const WITHDRAW = "_tantra_acp/session/withdraw_prompt";
export const STEER = "_tantra_acp/session/steer_prompt";
const CLAIM = "_tantra/session/claim_writer";
const TRY_CLAIM = "_tantra_acp/session/try_claim_writer";

/** What a client sends, and a trap can wait for. */
export const MESSAGES = [
  "initialize",
  "session/new",
  "session/resume",
  "session/prompt",
  "session/cancel",
  "session/fork",
  LOAD_EARLIER,
  UPLOAD,
  WITHDRAW,
  STEER,
  CLAIM,
  TRY_CLAIM,
  ANSWER,
] as const;

export interface Trap {
  message: (typeof MESSAGES)[number];
  /** `up` loses the message itself, and `down` all that the server says from then on. */
  loses: Direction;
}

const LOSSES: Record<string, Race> = {
  "session/prompt": "a prompt lost with its socket",
  "session/cancel": "a Stop lost with its socket",
  [STEER]: "a Send now lost with its socket",
  [LOAD_EARLIER]: "a page lost with its socket",
  [UPLOAD]: "a piece of a file lost with its socket",
  [ANSWER]: "an answer lost with its socket",
};

/** Telltales in what a client hears, whether a frame is parsed or not. */
const NEWS: [string, Race][] = [
  ['"reason":"replaced"', "the writer taken by another tab"],
  ['"reason":"lost"', "the writer lost to an outage"],
  ["_tantra_acp_duplicate", "a repeated prompt named as a duplicate"],
  ['"withdrawn":true', "a queued prompt withdrawn"],
];

const PIECE = /(?<="data":")[\w+/=]{100}[\w+/=]*/;

/** The worst latency of a connection, in ms. At 0, frames arrive in bursts. */
const LATENCIES = [0, 0, 4, 4, 30, 150];

/** An answer is a request of its own with the extensions, and a reply without them. */
function methodOf(frame: string): string {
  const { method = ANSWER_ASK } = JSON.parse(frame);
  return method === ANSWER_ASK ? ANSWER : method;
}

/** One tab's way to the server. It breaks on demand, and tells the ledger what passes. */
export class Network {
  trap: Trap | undefined;
  cable: Cable | undefined;
  /** The unconditional claims that the server has granted, and the tab has heard of. */
  takeovers = 0;
  /** How many of them its user's acts entitle it to. */
  claimsAllowed = 0;
  /** The prompts that were written on a live session, with no resume since. */
  readonly promptsSinceResume = new Set<string>();
  /** Until then, no dial gets through. */
  downUntil = 0;
  readonly #name: string;
  readonly #world: World;
  readonly #ledger: Ledger;
  readonly #random: Random;

  constructor(name: string, world: World, ledger: Ledger, random: Random) {
    this.#name = name;
    this.#world = world;
    this.#ledger = ledger;
    this.#random = random;
  }

  get isDown(): boolean {
    return Date.now() < this.downUntil;
  }

  goDown(ms: number): void {
    this.downUntil = Math.max(this.downUntil, Date.now() + ms);
    this.cable?.cut();
  }

  dial(): WebSocketLike {
    if (this.isDown) throw new Error("The network is down");
    const [ledger, random] = [this.#ledger, this.#random];
    const worst = random.pick(LATENCIES);
    const calls = new Map<number, { method: string; commandId?: string }>();
    const asks = new Map<number, string>();

    const onSend = (frame: string): void => {
      const { id, params, error } = JSON.parse(frame);
      const method = methodOf(frame);
      if (error) return;
      const commandId = params?._meta?.tantra?.commandId;
      if (method === ANSWER) ledger.answersSent.push(params?.askId ?? asks.get(id)!);
      else calls.set(id, { method, commandId });
      if (method === CLAIM || method === TRY_CLAIM || params?._meta?.tantra?.mode === "write")
        ledger.claims++;
      if (method === "session/resume") this.promptsSinceResume.clear();
      // One that is cut off is made again, and needs the writer again.
      if (method === "session/cancel" || method === WITHDRAW) this.claimsAllowed++;
      if (method === "session/cancel" && !ledger.cancels.has(commandId)) {
        const own = ledger.stops.filter(
          ({ tab, rootId }) => tab === this.#name && rootId === params.sessionId,
        );
        ledger.cancels.set(commandId, own);
        const later = [...ledger.prompts.values()].slice(own.at(-1)?.promptCount ?? Infinity);
        if (later.some(({ tab, commandId: id }) => tab !== this.#name && ledger.stored.has(id)))
          ledger.races.add("a Stop sent after a later prompt of another tab");
      }
      if (params?.replayFrom?.cursor) ledger.races.add("a resume from a cursor");
      if (method === "session/prompt" && ledger.stored.has(commandId))
        ledger.races.add("a prompt sent again after the server had stored it");
      if (method === "session/fork" && ledger.stored.has(commandId))
        ledger.races.add("a fork asked for again after the server had made it");
      if (method === "session/new" && ledger.stored.has(commandId))
        ledger.races.add("a new session asked for again after the server had made it");
      this.#spring(cable, method);
    };

    const onHear = (frame: string, lost: boolean): void => {
      if (lost && frame.includes("_chunk")) ledger.races.add("a socket lost in mid-message");
      for (const [sign, race] of NEWS) if (frame.includes(sign)) ledger.races.add(race);
      if (frame.includes('"session/update"')) return;
      const { id, method, params, error } = JSON.parse(frame);
      const askId = params?._meta?.tantra?.askId;
      if (askId) {
        if (ledger.asked.has(askId)) ledger.races.add("an ask put to a second socket");
        ledger.asked.add(askId);
        asks.set(id, askId);
      }
      const call = method ? undefined : calls.get(id);
      if (error?.data?.["tantra-acp"]?.code === "stale_cursor") {
        const reached = error.message === "Cursor from another history";
        ledger.races.add(
          reached
            ? "a cursor that a restored store has reached again"
            : "a cursor beyond the end of a restored store",
        );
      }
      if (call?.method === CLAIM && !error && !lost) this.takeovers++;
      const makesSession = call?.method === "session/fork" || call?.method === "session/new";
      if (makesSession && !error) ledger.stored.add(call.commandId!);
      if (call?.method !== "session/prompt") return;
      const code = error?.data?.tantra?.code;
      if (!error) ledger.stored.add(call.commandId!);
      if (code === "writer_required")
        ledger.races.add("a prompt refused because the writer had moved");
      if (code === "unavailable") ledger.races.add("a prompt refused by an unavailable store");
    };

    const cable = new Cable(this.#world.dial(), {
      latency: () => worst && 1 + random.below(worst),
      reapDelay: () => random.pick([0, 50, this.#world.pace.reapMs]),
      onSend: (direction, frame) => direction === "up" && onSend(frame),
      onArrive: (direction, frame, lost) => {
        ledger.note(
          `${this.#name} ${direction === "up" ? "-->" : "<--"}${lost ? " LOST" : ""} ${frame.replace(PIECE, "…")}`,
        );
        if (direction === "down") return onHear(frame, lost);
        const race = lost && LOSSES[methodOf(frame)];
        if (race) ledger.races.add(race);
      },
    });
    return (this.cable = cable);
  }

  #spring(cable: Cable, message: string): void {
    if (this.trap?.message !== message) return;
    cable.broken[this.trap.loses] = true;
    this.trap = undefined;
    setTimeout(() => cable.cut(), this.#random.pick([1, 200]));
  }
}
