/** The subagents that an agent runs by itself, each shown as a child session. */
import type * as acp from "@agentclientprotocol/sdk";
import { ExplainedError, type Agent, type Turn } from "../../../runtime/index.js";
import type { Logger } from "../../../support/logger.js";
import { deferred, unlessAborted } from "../../../support/timing.js";
import { lastReplyIn, SUBAGENT } from "../../shared/utterances.js";
import { CANCELLED } from "../asks.js";
import type { AgentConnection } from "../connection/agent-connection.js";
import { HeldUpdates, type QuestionSignals, type SessionListener } from "../connection/inbound.js";
import type { Options } from "../options.js";
import type { TurnOutput } from "../transcript/turn-output.js";
import { endingOf, PromptExchange, type Ending } from "./exchange.js";

/** The subagents of one of the agent's sessions. */
export class Subagents {
  readonly #connection: AgentConnection;
  readonly #options: Options;
  readonly #known = new Map<string, Subagent>();

  constructor(connection: AgentConnection, options: Options) {
    this.#connection = connection;
    this.#options = options;
  }

  note(update: acp.SubagentUpdate, parent: TurnOutput): void {
    const { sessionId } = update;
    const { inbound } = this.#connection;
    if (!inbound.has(sessionId)) {
      const subagent = new Subagent(sessionId, this.#connection, this.#options);
      this.#known.set(sessionId, subagent);
      inbound.listen(sessionId, subagent);
    }
    this.#known.get(sessionId)?.note(update, parent);
  }

  /** The parent's work is over, with this reason or with an error. */
  async settle(stopReason: string | undefined, stop: AbortSignal): Promise<void> {
    let reason = stopReason;
    if (reason === "end_turn") {
      // Until a subagent's own turn has begun, a Stop can reach it only through its parent's.
      const begun = Promise.all([...this.#known.values()].map((subagent) => subagent.begun()));
      await unlessAborted(begun, stop).catch(() => (reason = "cancelled"));
    }
    for (const subagent of this.#known.values()) subagent.settle(reason);
  }

  end(): void {
    for (const sessionId of this.#known.keys()) this.#connection.inbound.forget(sessionId);
    this.#known.clear();
  }
}

/** One of the agent's child sessions. What it sends between two stretches of work joins the earlier. */
class Subagent implements SessionListener {
  readonly #id: string;
  readonly #connection: AgentConnection;
  readonly #options: Options;
  readonly #children: Subagents;
  #title = "Subagent";
  #description = "";
  #cancellable = false;
  #reportsState = false;
  #run: SubagentRun | undefined;

  constructor(id: string, connection: AgentConnection, options: Options) {
    this.#id = id;
    this.#connection = connection;
    this.#options = options;
    this.#children = new Subagents(connection, options);
  }

  note({ title, description, capabilities, state }: acp.SubagentUpdate, parent: TurnOutput): void {
    this.#title = title ?? this.#title;
    this.#description = description ?? this.#description;
    if (capabilities !== undefined) this.#cancellable = capabilities?.cancel != null;

    const works = state?.state === "running" || state?.state === "requires_action";
    if (!this.#run || (works && this.#run.stopped)) this.#run = this.#start(parent);
    const isUnconfirmed = state?.state === "unknown" || (state === null && this.#reportsState);
    if (isUnconfirmed) this.#run.stop({ by: "nobody" });
    else if (state?.state === "idle") this.#run.stop(reportedEnd(state));
    this.#reportsState ||= Boolean(state);
  }

  async begun(): Promise<void> {
    await this.#run?.begun();
  }

  /** Only a subagent that says how it is doing can outlast its parent's work. */
  settle(stopReason: string | undefined): void {
    if (!this.#reportsState || stopReason !== "end_turn") this.#run?.stop({ by: "us", stopReason });
  }

  update(update: acp.SessionUpdate): void {
    this.#run?.update(update);
  }

  async permit(
    request: acp.RequestPermissionRequest,
    signal: AbortSignal,
  ): Promise<acp.RequestPermissionResponse> {
    const answer = await this.#run?.answering(signal, (it) => it.permit(request, signal));
    return answer ?? CANCELLED;
  }

  async question(
    request: acp.CreateElicitationRequest,
    signals: QuestionSignals,
  ): Promise<acp.CreateElicitationResponse> {
    const answer = await this.#run?.answering(signals.withdrawn, (it) =>
      it.question(request, signals),
    );
    return answer ?? { action: "cancel" };
  }

  async ready(): Promise<void> {
    await this.#run?.ready();
  }

  end(): void {
    this.#run?.stop({ by: "us" });
    this.#children.end();
  }

  #start(parent: TurnOutput): SubagentRun {
    const title = this.#title;
    parent.endOfText();
    const childId = parent.turn.spawn(SUBAGENT, this.#description || title, title);
    const onCancelled = (): void => {
      if (this.#cancellable) return this.#connection.cancel(this.#id);
      // Cancelling the parent's prompt stops this subagent too. Warn only if that prompt had already ended.
      if (!parent.late || parent.cancelled) return;
      const warning = `The agent offers no way to stop ${title}, which may still be working.`;
      parent.send({ type: "notice_raised", severity: "warning", title: warning });
    };
    const run = new SubagentRun(this.#children, this.#connection, this.#options, onCancelled);
    run.start(childId, parent.turn.logger);
    return run;
  }
}

function reportedEnd(state: object): RunEnd {
  const { stopReason, error } = state as { stopReason?: string | null; error?: acp.Error | null };
  return { by: "agent", stopReason: stopReason ?? "end_turn", error: error?.message };
}

interface RunEnd {
  /** Who says that it is over. `nobody` is for work that the agent can no longer see. */
  by: "agent" | "us" | "nobody";
  /** Absent if the agent is gone. */
  stopReason?: string;
  error?: string;
}

const STOPPED: RunEnd = { by: "us", stopReason: "cancelled" };

/** The id of each child session that is being spawned, with the work that it is to show. */
const spawning = new Map<SubagentRun, Promise<string | undefined>>();

/** Runs nothing itself: its turn lasts for as long as the agent's subagent works. */
export const subagentMirror: Agent = {
  get subagents() {
    return { [SUBAGENT]: subagentMirror };
  },
  async run(turn) {
    // Any other input is a report from this subagent's own children, which the agent has had already.
    if (turn.input.origin !== "spawn") return undefined;
    for (const [run, childId] of spawning) {
      if ((await childId) !== turn.session.id) continue;
      spawning.delete(run);
      return run.showIn(turn);
    }
    throw new ExplainedError("The agent that ran this subagent is gone");
  },
};

/** One stretch of a subagent's work. */
class SubagentRun {
  readonly #children: Subagents;
  readonly #connection: AgentConnection;
  readonly #options: Options;
  readonly #onCancelled: () => void;
  /** What comes before the child session's turn has begun. */
  readonly #backlog = new HeldUpdates<acp.SessionUpdate>();
  /** Resolves to nothing if no child session could be made. */
  readonly #begun = deferred<PromptExchange | undefined>();
  readonly #end = deferred<RunEnd>();
  readonly #requests = new Set<Promise<unknown>>();
  #stopped = false;
  #exchange: PromptExchange | undefined;

  /** `onCancelled` is called when a user stops the subagent, so that the agent can be told. */
  constructor(
    children: Subagents,
    connection: AgentConnection,
    options: Options,
    onCancelled: () => void,
  ) {
    this.#children = children;
    this.#connection = connection;
    this.#options = options;
    this.#onCancelled = onCancelled;
  }

  get stopped(): boolean {
    return this.#stopped;
  }

  start(childId: Promise<string>, logger: Logger): void {
    const abandon = (): undefined => {
      spawning.delete(this);
      this.#begun.resolve(undefined);
    };
    const failed = (error: unknown): undefined => {
      logger.warn("A subagent of the agent cannot be shown:", error);
      return abandon();
    };
    spawning.set(this, childId.catch(failed));
    // A Stop drops a child's first input if its turn has not begun.
    void this.#end.promise.then((end) => isStop(end) && abandon());
  }

  /** Resolves once the child session's turn has begun, or never will. */
  async begun(): Promise<void> {
    await this.#begun.promise;
  }

  /** Only the first end counts. */
  stop(end: RunEnd): void {
    if (this.#stopped) return;
    this.#stopped = true;
    this.#end.resolve(end);
    if (isStop(end)) this.#onCancelled();
  }

  async showIn(turn: Turn): Promise<Ending> {
    const prompt = { turn, text: turn.input.text, files: [], signal: turn.signal, onReceived() {} };
    const exchange = (this.#exchange = new PromptExchange(
      prompt,
      this.#connection,
      this.#options,
      undefined,
    ));
    for (const update of this.#backlog.take()) this.update(update);
    this.#begun.resolve(exchange);
    const end = await unlessAborted(this.#end.promise, turn.signal).catch(() => STOPPED);
    this.stop(end);
    if (end.by === "nobody") {
      const title = "The agent has lost sight of this subagent, which may still be working.";
      exchange.transcriber.output.send({ type: "notice_raised", severity: "warning", title });
      // The subagent may still be waiting for answers to its requests.
      await Promise.allSettled(this.#requests);
    } else await this.#children.settle(end.stopReason, turn.signal);
    await exchange.end();
    const error = end.error && this.#connection.secrets.suspects.over(end.error);
    return end.by === "nobody" ? undefined : conclude(turn, { ...end, error });
  }

  update(update: acp.SessionUpdate): void {
    const transcriber = this.#exchange?.transcriber;
    if (!transcriber) return this.#backlog.add(update);
    if (!transcriber.output.full) transcriber.note(update);
    if (update.sessionUpdate === "subagent_update") this.#children.note(update, transcriber.output);
    else if (update.sessionUpdate === "usage_update") transcriber.noteUsage(update);
  }

  /** Answers a request once the child's turn has begun. Resolves to nothing if that turn never begins. */
  async answering<T>(
    withdrawn: AbortSignal,
    answer: (exchange: PromptExchange) => Promise<T>,
  ): Promise<T | undefined> {
    const begun = unlessAborted(this.#begun.promise, withdrawn);
    const request = begun.then((exchange) => exchange && answer(exchange));
    this.#requests.add(request);
    return request.finally(() => this.#requests.delete(request));
  }

  async ready(): Promise<void> {
    await this.#exchange?.transcriber.output.ready();
  }
}

function isStop({ by, stopReason }: RunEnd): boolean {
  return by === "us" && stopReason === "cancelled";
}

async function conclude(turn: Turn, { stopReason, error }: RunEnd): Promise<Ending> {
  if (stopReason === undefined)
    throw new ExplainedError("The agent stopped before this subagent did");
  if (stopReason === "error") throw new ExplainedError(error ?? "The subagent failed");
  const ending = endingOf(stopReason);
  if (!ending && (await turn.flush()).unfinishedChildren === 0) {
    await turn.finish(lastReplyIn(await turn.messages()));
  }
  return ending;
}
