/** The subagents that an agent runs by itself, each shown as a child session. */
import type * as acp from "@agentclientprotocol/sdk";
import { SUBAGENT } from "../../room/messages.js";
import { lastReplyIn } from "../../room/reply.js";
import type { Agent, Turn } from "../../runtime/index.js";
import { deferred, unlessAborted } from "../../support/timing.js";
import { endingOf } from "./endings.js";
import { Exchange } from "./exchange.js";
import { HeldUpdates } from "./held-updates.js";
import type { Inbound, SessionListener } from "./inbound.js";
import type { Options } from "./options.js";
import { CANCELLED } from "./permissions.js";

/** The id of each child session that is being spawned, with the work that it is to show. */
const spawning = new Map<SubagentRun, Promise<string | undefined>>();

/** Runs nothing itself: its turn lasts for as long as the agent's subagent works. */
export const subagentMirror: Agent = {
  get subagents() {
    return { [SUBAGENT]: subagentMirror };
  },
  async run(turn) {
    // Word from its own children, which the agent has already had.
    if (turn.input.origin !== "spawn") return undefined;
    for (const [run, childId] of spawning) {
      if ((await childId) !== turn.session.id) continue;
      spawning.delete(run);
      return run.showIn(turn);
    }
    throw new Error("The agent that ran this subagent is gone");
  },
};

/** The subagents of one of the agent's sessions. */
export class Subagents {
  readonly #inbound: Inbound;
  readonly #options: Options;
  readonly #known = new Map<string, { title: string; description: string; run?: SubagentRun }>();

  constructor(inbound: Inbound, options: Options) {
    this.#inbound = inbound;
    this.#options = options;
  }

  /** A subagent that is put to work again gets another child session. */
  note({ sessionId, title, description, state }: acp.SubagentUpdate, parent: Turn): void {
    const before = this.#known.get(sessionId);
    const subagent = before ?? { title: "Subagent", description: "" };
    this.#known.set(sessionId, subagent);
    subagent.title = title ?? subagent.title;
    subagent.description = description ?? subagent.description;

    const works = state?.state === "running" || state?.state === "requires_action";
    if (!subagent.run && (works || !before) && !this.#inbound.has(sessionId)) {
      const run = (subagent.run = new SubagentRun(this.#inbound, this.#options));
      this.#inbound.listen(sessionId, run);
      run.start(
        parent.spawn(SUBAGENT, subagent.description || subagent.title, subagent.title),
        parent,
      );
    }
    if (!subagent.run) return;
    subagent.run.reportsState ||= Boolean(state);
    if (state?.state !== "idle") return;
    this.#stop(sessionId, typeof state.stopReason === "string" ? state.stopReason : "end_turn");
  }

  /** The parent's prompt is over. Only a subagent that says how it is doing can outlast that. */
  settle(stopReason: string | undefined): void {
    for (const [sessionId, { run }] of this.#known) {
      if (run && !(run.reportsState && stopReason === "end_turn"))
        this.#stop(sessionId, stopReason);
    }
  }

  #stop(sessionId: string, stopReason: string | undefined): void {
    const subagent = this.#known.get(sessionId)!;
    subagent.run?.stop(stopReason);
    subagent.run = undefined;
    this.#inbound.forget(sessionId);
  }
}

/** One stretch of a subagent's work. */
class SubagentRun implements SessionListener {
  reportsState = false;
  readonly #options: Options;
  readonly #children: Subagents;
  /** What comes before the child session's turn has begun. */
  readonly #backlog = new HeldUpdates<acp.SessionUpdate>();
  /** Nothing, if no child session could be made for it. */
  readonly #begun = deferred<Exchange | undefined>();
  readonly #stopped = deferred<string | undefined>();
  #exchange: Exchange | undefined;

  constructor(inbound: Inbound, options: Options) {
    this.#options = options;
    this.#children = new Subagents(inbound, options);
  }

  start(childId: Promise<string>, parent: Turn): void {
    const abandon = (): undefined => {
      spawning.delete(this);
      this.#begun.resolve(undefined);
    };
    const failed = (error: unknown): undefined => {
      parent.logger.warn("A subagent of the agent cannot be shown:", error);
      return abandon();
    };
    spawning.set(this, childId.catch(failed));
    // A Stop drops a child's first input if its turn has not begun.
    void this.#stopped.promise.then((reason) => reason === "cancelled" && abandon());
  }

  stop(stopReason: string | undefined): void {
    this.#stopped.resolve(stopReason);
  }

  async showIn(turn: Turn): ReturnType<Agent["run"]> {
    const prompt = { turn, text: turn.input.text, files: [], signal: turn.signal, onReceived() {} };
    const exchange = (this.#exchange = new Exchange(prompt, this.#options, undefined));
    for (const update of this.#backlog.take()) this.update(update);
    this.#begun.resolve(exchange);
    let stopReason: string | undefined = "cancelled";
    try {
      stopReason = await unlessAborted(this.#stopped.promise, turn.signal);
    } finally {
      this.#children.settle(stopReason);
      exchange.end();
    }
    if (stopReason === undefined) throw new Error("The agent stopped before this subagent did");
    const ending = endingOf(stopReason);
    if (!ending && (await turn.flush()).unfinishedChildren === 0) {
      await turn.finish(lastReplyIn(await turn.messages()));
    }
    return ending;
  }

  update(update: acp.SessionUpdate): void {
    const transcriber = this.#exchange?.transcriber;
    if (!transcriber) this.#backlog.add(update);
    else if (update.sessionUpdate === "subagent_update")
      this.#children.note(update, transcriber.output.turn);
    else if (!transcriber.output.full) transcriber.note(update);
  }

  async permit(
    request: acp.RequestPermissionRequest,
    signal: AbortSignal,
  ): Promise<acp.RequestPermissionResponse> {
    return (await unlessAborted(this.#begun.promise, signal))?.permit(request, signal) ?? CANCELLED;
  }

  async question(
    request: acp.CreateElicitationRequest,
    signal: AbortSignal,
  ): Promise<acp.CreateElicitationResponse> {
    return (
      (await unlessAborted(this.#begun.promise, signal))?.question(request, signal) ?? {
        action: "cancel",
      }
    );
  }

  async ready(): Promise<void> {
    await this.#exchange?.transcriber.output.ready();
  }

  end(): void {
    this.stop(undefined);
  }
}
