import { stampsOf, type JournalEvent, type TurnEnding } from "../../journal/events.js";
import type { SessionHeader } from "../../journal/header.js";
import { UnavailableError, type TreeChange } from "../../journal/store.js";
import { deriveId } from "../../support/ids.js";
import type { Logger } from "../../support/logger.js";
import { mapPromises, quietIfDropped } from "../../support/quiet.js";
import { deferred } from "../../support/timing.js";
import type { AgentOutput, HeaderPatch, Pacing, Turn } from "../agent.js";
import { patch } from "../commands/commands.js";
import { originalOf, TOOL_FAILED } from "../error-text.js";
import { AskDeclinedError, PublicError, TurnEndedError, TurnInterruptedError } from "../errors.js";
import { familyMethods } from "../family/family-methods.js";
import type { Files } from "../files.js";
import type { Journal } from "../commits/journal.js";
import { endTurn } from "./open-work.js";
import { OversizeError, storable, TurnLimitError } from "../limits.js";
import { messagesAndMemosOf, messagesOf } from "../messages.js";
import type { StartedTurn } from "../workers/next-turn.js";
import { Recorder } from "./recorder.js";
import { Samples } from "./samples.js";
import { steeringMethods } from "./steering.js";
import { PatchShape, requireShape } from "./shapes.js";
import type { TreeFeeds } from "../commits/tree-feeds.js";
import { TurnAsks } from "./asking.js";
import { TurnCalls } from "./turn-calls.js";
import { fileMethods, TurnReads } from "./turn-reads.js";
import type { TurnParts } from "./turn-parts.js";
import { TurnWaits, type Condition } from "./turn-waits.js";
import type { Allowances } from "../allowances.js";
import type { Deadlines } from "../workers/deadlines.js";
import type { Worker } from "../workers/worker.js";

export interface TurnHost {
  journal: Journal;
  allowances: Allowances;
  deadlines: Deadlines;
  feeds: TreeFeeds;
  files: Files;
  pacing: Pacing;
  logger: Logger;
  /** What users are told of an error that an agent threw. */
  errorText: (error: unknown, fixed?: string) => string;
  maxDepth: number;
  clientToolGraceMs: number;
}

type Watcher = (session: SessionHeader) => unknown;

const EARLY_STOPS = ["max_steps", "max_tokens", "refusal"] as const;

export const SHUT_DOWN = { type: "turn_interrupted", reason: "runtime_closed" } as const;

/** Runs an agent for one turn, and ends the turn whatever the agent does. */
export class RunningTurn {
  readonly #host: TurnHost;
  readonly #worker: Worker;
  readonly #started: StartedTurn;
  readonly #abort = new AbortController();
  readonly #done = deferred();
  readonly #recorder: Recorder;
  readonly #samples: Samples;
  readonly #reads: TurnReads;
  readonly #waits: TurnWaits;
  readonly #watchers: Watcher[] = [];
  #ids = 0;
  #ended = false;
  #suspended = false;
  #draining = false;
  #runsInBrowser = false;
  #grace: ReturnType<typeof setTimeout> | undefined;

  constructor(host: TurnHost, worker: Worker, started: StartedTurn) {
    const { id: sessionId, rootId } = started.session;
    this.#host = host;
    this.#worker = worker;
    this.#started = started;
    this.#recorder = new Recorder(worker, { rootId, sessionId, turnId: started.id }, (error) =>
      this.abandon(error),
    );
    this.#samples = new Samples(() => this.#newId(), stampsOf(started.input));
    this.#reads = new TurnReads(host.journal.store, worker, sessionId);
    const wasWoken = started.resumed && started.session.turn?.durable?.cutOffs === 0;
    this.#waits = new TurnWaits(this.#abort.signal, wasWoken, (awaited) => this.#suspend(awaited));
  }

  /** Resolves once the turn's end, or its suspension, is stored. Rejects if it cannot be. */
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

  /** Ends the turn, unless it has ended already. */
  end(ending: TurnEnding): void {
    if (!this.#stop()) return;
    const closing = this.#samples.close(ending.type === "turn_cancelled" ? "stopped" : "ended");
    this.#recorder
      .commit(async (draft, session) => {
        if (session.turn?.id === this.#started.id) await endTurn(draft, session, closing, ending);
      })
      .then(this.#done.resolve, this.#done.reject);
  }

  /** Lets the running tools finish, starts no other, and then cuts the turn off. */
  drain(): void {
    this.#draining = true;
    this.#stopIfDrained();
  }

  /** The worker is stopping. A durable turn stores what it has, and stays open for the next worker. */
  cutOff(ending: TurnEnding): void {
    if (!this.#started.durable) this.end(ending);
    else if (this.#stop()) this.#flush().then(() => this.#done.resolve(), this.#done.reject);
  }

  /** Stops the agent without writing. Whoever runs the session next recovers the turn. */
  abandon(error: unknown): void {
    if (this.#stop()) this.#done.reject(error);
  }

  #stopIfDrained(): void {
    if (!this.#draining || this.#samples.open.runsTool) return;
    // A browser can report to the next worker, but only if the turn is still open by then.
    if (this.#started.durable) this.#suspend([() => true]);
    else if (!this.#runsInBrowser) this.end(SHUT_DOWN);
  }

  /** Drops a durable turn from memory. It is run again once any of `awaited` is met. */
  #suspend(awaited: Condition[]): void {
    if (!this.#started.durable || this.#samples.open.runsTool || this.#ended) return;
    this.#suspended = true;
    this.#stop();
    const finalText = this.#samples.open.finalText();
    this.#recorder
      .commit(async (draft, session) => {
        const durable = session.turn?.id === this.#started.id && session.turn.durable;
        if (!durable) return;
        for (const event of finalText) draft.append(session, event);
        durable.state = awaited.some((isMet) => isMet(session)) ? "ready" : "waiting";
        draft.update(session, {});
      })
      .then(this.#done.resolve, this.#done.reject);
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
      const {
        agent,
        input,
        resumed,
        session: { turn },
      } = this.#started;
      if (resumed)
        for await (const { event } of this.#reads.outline(turn!.seq)) this.#samples.restore(event);
      // A cancel can land between the commit that started the turn and the watch.
      await this.#recorder.commit(async (_draft, session) => this.#observeSession(session));
      this.#abort.signal.throwIfAborted();
      const forNoAgent = input.visibleTo?.length === 0;
      const returned = forNoAgent ? undefined : await agent.run(this.#turn());
      const stopReason = EARLY_STOPS.find((reason) => reason === returned) ?? "completed";
      const { suggestions } = this.#samples;
      if (returned === "cancelled") this.end({ type: "turn_cancelled" });
      else this.end({ type: "turn_completed", stopReason, ...(suggestions && { suggestions }) });
    } catch (error) {
      if (error instanceof AskDeclinedError)
        return this.end({ type: "turn_completed", stopReason: "completed" });
      if (error instanceof TurnInterruptedError)
        return this.end({
          type: "turn_interrupted",
          reason: "process_stopped",
          detail: error.message,
        });
      const { id } = this.#started.session;
      const stopped = this.#abort.signal.aborted || error instanceof TurnEndedError;
      if (!stopped) this.#host.logger.error(`A turn of ${id} failed:`, originalOf(error));
      this.end({ type: "turn_failed", error: this.#host.errorText(error) });
    }
  }

  #observe({ tree, headers }: TreeChange): void {
    this.#recorder.observe({ tree, headers });
    if (tree.deleted && this.#stop()) this.#done.resolve();
    const session = headers.find(({ id }) => id === this.#started.session.id);
    if (session) this.#observeSession(session);
  }

  #observeSession(session: SessionHeader): void {
    if (session.turn?.id !== this.#started.id || this.#abort.signal.aborted) return;
    if (!session.turn.cancelled) {
      for (const watcher of this.#watchers) void this.#tell(watcher, session);
      this.#runsInBrowser = session.turn.clientCalls?.some(({ run }) => run) ?? false;
      this.#stopIfDrained();
      return this.#waits.observe(session);
    }
    const end = (): void => this.end({ type: "turn_cancelled" });
    const { cancelGraceMs } = this.#started.agent;
    if (!cancelGraceMs) return end();
    this.#grace = setTimeout(end, cancelGraceMs);
    this.#abort.abort(new TurnEndedError());
  }

  async #tell(watcher: Watcher, session: SessionHeader): Promise<void> {
    try {
      // A copy, because the recorder may store this header again with the next chunk.
      await watcher(structuredClone(session));
    } catch (error) {
      this.#host.logger.error(`A watcher of a turn of ${session.id} failed:`, error);
    }
  }

  /** Ids are derived and not random, so that a seeded run has the same ids however its turns interleave. */
  #newId(): string {
    const { id, turnCount, lastSeq } = this.#started.session;
    const run = this.#started.resumed ? `turn after ${lastSeq}` : "turn";
    return deriveId(id, run, turnCount, ++this.#ids);
  }

  #turn(): Turn {
    const { pacing, logger, errorText, maxDepth, clientToolGraceMs } = this.#host;
    const { id, input, session, resumed, durable } = this.#started;
    const { signal } = this.#abort;
    const recorder = this.#recorder;
    const emit = (output: AgentOutput): Promise<void> => this.#emit(output);
    const parts: TurnParts = {
      started: this.#started,
      signal,
      recorder,
      samples: this.#samples,
      waits: this.#waits,
      emit,
      newId: () => this.#newId(),
      reportToolError(error, callId) {
        if (!(error instanceof PublicError))
          logger.error(`Tool call ${callId} of ${session.id} failed:`, originalOf(error));
        return errorText(error, TOOL_FAILED);
      },
      read: (topic) => this.#reads.outline(session.turn!.seq, topic),
      readChild: (childId) =>
        new TurnReads(this.#host.journal.store, this.#worker, childId).outline(0),
    };
    const asks = new TurnAsks(parts, stampsOf(input), this.#host);
    const calls = new TurnCalls(parts, clientToolGraceMs, maxDepth);
    const turn: Turn = {
      id,
      number: session.turnCount,
      input,
      user: input.submittedBy,
      resumed,
      session,
      signal,
      pacing,
      logger,
      emit,
      emitLate: async (output) => {
        if (!this.#ended) return emit(output);
        return recorder.write(this.#eventsFor(output).map((event) => ({ ...event, late: true })));
      },
      flush: async () => structuredClone(await this.#flush()),
      watch: (listener) => void this.#watchers.push(listener),
      ask: (request, options) => asks.ask(request, options),
      runTool: (callId, effect) => calls.run(callId, effect),
      runInClient: (callId) => calls.runInClient(callId),
      runInChild: (callId, task) => calls.runInChild(callId, task),
      keepInMemory: async (work) => work,
      describeError: (error) => errorText(error),
      patch: async (changes) => {
        requireShape(PatchShape, changes, "A patch");
        storable(changes, "A patch");
        await this.#patch(changes);
      },
      history: (afterSeq = 0, { chunks = true } = {}) =>
        chunks ? this.#reads.events(afterSeq) : this.#reads.outline(afterSeq),
      messages: async () => {
        await this.#flush();
        return messagesOf(this.#reads.outline(0));
      },
      sinceCompaction: async (author) => {
        await this.#flush();
        const fromSeq = Math.min(await this.#reads.lastCompaction(author), session.turn!.seq);
        return messagesAndMemosOf(this.#reads.outline(fromSeq - 1));
      },
      ...steeringMethods(parts),
      ...fileMethods(parts, this.#host.files, this.#worker),
      ...familyMethods(parts, maxDepth, () =>
        this.end({ type: "turn_completed", stopReason: "finished" }),
      ),
    };
    return quietIfDropped(durable ? this.#tracked(turn) : turn, (error) => {
      // If the agent did not await the call, this log is the only sign of its mistake.
      if (error instanceof TypeError)
        logger.warn(`A turn of ${session.id} made a bad call:`, error);
    });
  }

  async #emit(output: AgentOutput): Promise<void> {
    if (this.#ended) throw new TurnEndedError();
    if (this.#draining && this.#startsTool(output)) await this.#waits.until(() => false);
    const written = this.#recorder.write(this.#eventsFor(output));
    this.#stopIfDrained();
    await written;
    if (!this.#started.durable || output.type !== "tool_call_started") return;
    // The tool runs only once its start is stored, so that no later run can start it too.
    this.#observeSession(await this.#flush());
    if (this.#ended) throw new TurnEndedError();
  }

  #startsTool(output: AgentOutput): boolean {
    const samples = this.#samples;
    return output.type === "tool_call_started" && samples.open.isUnrun(samples.call(output.callId));
  }

  /** A turn that is past its limit fails, also if its agent goes on as if nothing had happened. */
  #eventsFor(output: AgentOutput): JournalEvent[] {
    try {
      return this.#samples.eventsFor(output);
    } catch (error) {
      if (error instanceof TurnLimitError && !this.#ended) {
        this.#host.logger.error(`A turn of ${this.#started.session.id} failed:`, error);
        this.end({ type: "turn_failed", error: error.message });
      }
      throw error;
    }
  }

  /** A patch that does not fit fails for its caller alone, and not the commit that it shares. */
  async #patch(changes: HeaderPatch): Promise<void> {
    const refusal = await this.#recorder.commit(async (draft, header) => {
      try {
        return patch(draft, header, changes);
      } catch (error) {
        if (error instanceof OversizeError) return error;
        throw error;
      }
    });
    if (refusal) throw refusal;
  }

  #flush(): Promise<SessionHeader> {
    return this.#recorder.commit(async (_draft, header) => header);
  }

  /** Counts each call as work under way. After a suspension none settles, as if the process had ended. */
  #tracked(turn: Turn): Turn {
    return mapPromises(turn, (result) =>
      this.#waits.track(result).catch((error: unknown) => {
        if (this.#suspended) return new Promise(() => {});
        throw error;
      }),
    );
  }
}
