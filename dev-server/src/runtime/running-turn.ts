import type { AskRequest, AskResponse, LoggedEvent, TurnEnding } from "../journal/events.js";
import type { SessionHeader } from "../journal/header.js";
import { UnavailableError, type TreeChange } from "../journal/store.js";
import { deriveId } from "../support/ids.js";
import { messageOf, type Logger } from "../support/logger.js";
import { quietIfDropped } from "../support/quiet.js";
import { deferred } from "../support/timing.js";
import type { Agent, AgentOutput, AskOptions, Pacing, Turn } from "./agent.js";
import { patch } from "./commands.js";
import { pagedEvents } from "./draft.js";
import { TurnEndedError } from "./errors.js";
import { familyMethods } from "./family-methods.js";
import type { Journal } from "./journal.js";
import { endTurn, type StartedTurn } from "./lifecycle.js";
import { stampsOf } from "./open-work.js";
import { Recorder } from "./recorder.js";
import { Samples, snapshot } from "./samples.js";
import { AskShape, PatchShape, requireShape } from "./shapes.js";
import type { TreeFeeds } from "./tree-feeds.js";
import { TurnAsks } from "./turn-asks.js";
import type { Worker } from "./worker.js";

export interface TurnHost {
  journal: Journal;
  feeds: TreeFeeds;
  pacing: Pacing;
  logger: Logger;
  maxDepth: number;
}

type Watcher = (session: SessionHeader) => unknown;

const EARLY_STOPS = ["max_steps", "max_tokens", "refusal"] as const;

/** Runs an agent for one turn, and ends the turn whatever the agent does. */
export class RunningTurn {
  readonly #host: TurnHost;
  readonly #worker: Worker;
  readonly #started: StartedTurn;
  readonly #agent: Agent;
  readonly #abort = new AbortController();
  readonly #done = deferred();
  readonly #recorder: Recorder;
  readonly #samples: Samples;
  readonly #asks: TurnAsks;
  readonly #watchers: Watcher[] = [];
  #ids = 0;
  #ended = false;
  #grace: ReturnType<typeof setTimeout> | undefined;

  constructor(host: TurnHost, worker: Worker, started: StartedTurn, agent: Agent) {
    const { id: sessionId, rootId } = started.session;
    this.#host = host;
    this.#worker = worker;
    this.#started = started;
    this.#agent = agent;
    this.#recorder = new Recorder(worker, { rootId, sessionId, turnId: started.id }, (error) =>
      this.abandon(error),
    );
    this.#samples = new Samples(() => this.#newId(), stampsOf(started.input));
    this.#asks = new TurnAsks(this.#recorder, started.id, this.#abort.signal);
  }

  /** Resolves once the turn's end is stored. Rejects if it cannot be. */
  async run(): Promise<void> {
    const { feeds } = this.#host;
    const unwatch = feeds.watch(this.#started.session.rootId, {
      onChange: (change) => this.#observe(change),
      onError: (error) => {
        if (!(error instanceof UnavailableError)) this.abandon(error);
      },
    });
    void this.#runAgent();
    await this.#done.promise.finally(unwatch);
  }

  /** The first ending counts. */
  end(ending: TurnEnding): void {
    if (!this.#stop()) return;
    const closing = this.#samples.close(ending.type === "turn_cancelled" ? "stopped" : "ended");
    this.#recorder
      .commit(async (draft, session) => {
        if (session.turn?.id === this.#started.id) await endTurn(draft, session, closing, ending);
      })
      .then(this.#done.resolve, this.#done.reject);
  }

  /** Stops the agent without writing. Whoever runs the session next interrupts the turn. */
  abandon(error: unknown): void {
    if (this.#stop()) this.#done.reject(error);
  }

  #stop(): boolean {
    if (this.#ended) return false;
    clearTimeout(this.#grace);
    this.#ended = true;
    this.#abort.abort(new TurnEndedError());
    return true;
  }

  async #runAgent(): Promise<void> {
    try {
      // A cancel can land between the commit that started the turn and the watch.
      await this.#recorder.commit(async (_draft, session) => this.#observeSession(session));
      this.#abort.signal.throwIfAborted();
      const forNoAgent = this.#started.input.visibleTo?.length === 0;
      const returned = forNoAgent ? undefined : await this.#agent.run(this.#turn());
      const stopReason = EARLY_STOPS.find((reason) => reason === returned) ?? "completed";
      if (returned === "cancelled") this.end({ type: "turn_cancelled" });
      else this.end({ type: "turn_completed", stopReason });
    } catch (error) {
      const { id } = this.#started.session;
      const stopped = this.#abort.signal.aborted || error instanceof TurnEndedError;
      if (!stopped) this.#host.logger.error(`A turn of ${id} failed:`, error);
      this.end({ type: "turn_failed", error: messageOf(error) });
    }
  }

  #observe({ tree, headers }: TreeChange): void {
    if (tree.deleted && this.#stop()) this.#done.resolve();
    const session = headers.find(({ id }) => id === this.#started.session.id);
    if (session) this.#observeSession(session);
  }

  #observeSession(session: SessionHeader): void {
    if (session.turn?.id !== this.#started.id || this.#abort.signal.aborted) return;
    if (!session.turn.cancelled) {
      for (const watcher of this.#watchers) void this.#tell(watcher, session);
      return this.#asks.observe(session);
    }
    const end = (): void => this.end({ type: "turn_cancelled" });
    const { cancelGraceMs } = this.#agent;
    if (!cancelGraceMs) return end();
    this.#grace = setTimeout(end, cancelGraceMs);
    this.#abort.abort(new TurnEndedError());
  }

  async #tell(watcher: Watcher, session: SessionHeader): Promise<void> {
    try {
      await watcher(session);
    } catch (error) {
      this.#host.logger.error(`A watcher of a turn of ${session.id} failed:`, error);
    }
  }

  /** Derived, not drawn, so that a seeded run has the same ids however its turns interleave. */
  #newId(): string {
    const { id, turnCount } = this.#started.session;
    return deriveId(id, "turn", turnCount, ++this.#ids);
  }

  #turn(): Turn {
    const { pacing, logger, maxDepth } = this.#host;
    const { id, input, session } = this.#started;
    const { signal } = this.#abort;
    const recorder = this.#recorder;
    const emit = (output: AgentOutput): Promise<void> => this.#emit(output);
    const turn: Turn = {
      id,
      number: session.turnCount,
      input,
      session,
      signal,
      pacing,
      logger,
      emit,
      emitLate: async (output) => {
        if (!this.#ended) return emit(output);
        return recorder.write(
          this.#samples.eventsFor(output).map((event) => ({ ...event, late: true })),
        );
      },
      flush: () => recorder.commit(async (_draft, header) => header),
      watch: (listener) => void this.#watchers.push(listener),
      ask: (request, options) => this.#ask(request, options),
      patch: async (changes) => {
        requireShape(PatchShape, changes, "A patch");
        JSON.stringify(changes); // Throws here, for this caller alone, if it cannot be stored.
        await recorder.commit(async (draft, header) => patch(draft, header, changes));
      },
      history: (afterSeq = 0) => this.#history(afterSeq),
      ...familyMethods({
        turnId: id,
        agent: this.#agent,
        maxDepth,
        visibleTo: input.visibleTo,
        signal,
        recorder,
        samples: this.#samples,
        emit,
        onFinished: () => this.end({ type: "turn_completed", stopReason: "finished" }),
      }),
    };
    return quietIfDropped(turn, (error) => {
      // Nothing else would tell of it, if the call was not awaited.
      if (error instanceof TypeError)
        logger.warn(`A turn of ${session.id} made a bad call:`, error);
    });
  }

  /** Ends where the journal did at the start, so that an agent can emit as it reads. */
  async *#history(afterSeq: number): AsyncGenerator<LoggedEvent> {
    const { store } = this.#host.journal;
    const { id } = this.#started.session;
    const header = await this.#worker.persistently(() => store.readHeader(id));
    yield* pagedEvents(
      (...range) => this.#worker.persistently(() => store.readEvents(id, ...range)),
      afterSeq,
      header?.lastSeq ?? 0,
    );
  }

  async #emit(output: AgentOutput): Promise<void> {
    if (this.#ended) throw new TurnEndedError();
    await this.#recorder.write(this.#samples.eventsFor(output));
  }

  async #ask(request: AskRequest, { callId, signal }: AskOptions = {}): Promise<AskResponse> {
    this.#abort.signal.throwIfAborted();
    signal?.throwIfAborted();
    requireShape(AskShape, request, "An ask");
    const call = callId === undefined ? undefined : this.#samples.call(callId);
    const askId = this.#newId();
    const raised = { askId, request: snapshot(request), call, ...stampsOf(this.#started.input) };
    const event = { type: "ask_raised", ...raised } as const;
    this.#samples.open.note(event);
    return this.#asks.ask(event, signal).finally(() => {
      // An approval that the turn's end cut off was never given, so its call stays unrun.
      if (!this.#abort.signal.aborted) this.#samples.open.settleAsk(askId);
    });
  }
}
