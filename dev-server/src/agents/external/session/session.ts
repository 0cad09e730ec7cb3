import type * as acp from "@agentclientprotocol/sdk";
import type { AgentOutput, AgentSession } from "../../../runtime/index.js";
import { nextTask, sleep, unlessAborted, settlesWithin } from "../../../support/timing.js";
import { retitle } from "../../shared/title.js";
import { CANCELLED } from "../asks.js";
import { PROTOCOL_VERSION, type AgentConnection } from "../connection/agent-connection.js";
import { HeldUpdates, type QuestionSignals, type SessionListener } from "../connection/inbound.js";
import type { Options } from "../options.js";
import { tellHost, type TurnReport } from "../reports.js";
import { UsageMeter, type UsageMetadata } from "../usage.js";
import {
  blocksOf,
  PromptExchange,
  steerWhileRunning,
  type Prompt,
  type Words,
} from "./exchange.js";
import { Settings } from "./settings.js";
import { Subagents } from "./subagents.js";

/** Nothing marks the end of a replay, and Gemini CLI sends it after its answer to the load. */
const REPLAY_START_MS = 3000;
const REPLAY_QUIET_MS = 1000;
const REPLAY_POLL_MS = 50;
/** A session is forgotten whatever the agent says, so its answer is not waited for long. */
const CLOSE_MS = 1000;

/** A `turn` session serves one standalone turn, and leaves the room's header alone. */
export type Scope = "room" | "turn";

/** Whom a session is opened for. */
export type SessionHost = Pick<AgentSession, "logger" | "seat"> & { session: { id: string } };

export type PromptReport = Omit<TurnReport, "roomId" | "seat" | "turnId" | "instruction">;

/** One of the agent's own sessions, on one connection. */
export class ExternalSession implements SessionListener {
  readonly id: string;
  readonly connection: AgentConnection;
  readonly settings: Settings;
  /** Warnings from opening and setting up the session. Its next turn shows them. */
  readonly notices: AgentOutput[] = [];
  readonly #subagents: Subagents;
  readonly #scope: Scope;
  readonly #host: SessionHost;
  readonly #options: Options;
  readonly #meter: UsageMeter;
  #exchange: PromptExchange | undefined;
  /** What came before the first prompt, when there was no turn to show it in. */
  readonly #backlog = new HeldUpdates<acp.SessionUpdate>();
  #replay: { heardAt?: number } | undefined;
  #titling: Promise<void> = Promise.resolve();
  #ended = false;

  constructor(
    id: string,
    scope: Scope,
    connection: AgentConnection,
    host: SessionHost,
    options: Options,
  ) {
    this.id = id;
    this.connection = connection;
    this.settings = new Settings(connection, id);
    this.#subagents = new Subagents(connection, options);
    this.#scope = scope;
    this.#host = host;
    this.#options = options;
    const { transport, hello } = connection;
    this.#meter = new UsageMeter(
      { transport: transport.name, sessionId: id, adapterInfo: hello?.agentInfo },
      transport.providesUsageMetadata === true,
    );
    connection.inbound.listen(id, this);
  }

  get usable(): boolean {
    return !this.#ended && this.connection.usable;
  }

  get prompted(): boolean {
    return this.#exchange !== undefined;
  }

  /** Whether the agent has sent anything since the last prompt went out. */
  get active(): boolean {
    return this.#exchange?.active ?? false;
  }

  /** A transport that lists no capabilities at all may be a relay that depends on `session/close`. */
  get closable(): boolean {
    const capabilities = this.connection.hello?.agentCapabilities;
    if (!capabilities) return this.#options.transport !== undefined;
    return capabilities.sessionCapabilities?.close != null;
  }

  /**
   * Runs `load`, and drops the history that the agent replays, which the journal already has.
   * `replays` says that history is expected. Otherwise there is a wait only if some has begun to come.
   */
  async skippingReplay<T>(load: () => Promise<T>, replays: boolean): Promise<T> {
    const replay: { heardAt?: number } = (this.#replay = {});
    const loaded = await load();
    // The SDK can hand over an answer before the updates that preceded it.
    await nextTask();
    const start = Date.now();
    const endsAt = (): number =>
      replay.heardAt === undefined
        ? start + (replays ? REPLAY_START_MS : 0)
        : Math.min(
            Math.max(start, replay.heardAt) + REPLAY_QUIET_MS,
            start + this.#options.timeoutMs,
          );
    while (this.usable && Date.now() < endsAt()) await sleep(REPLAY_POLL_MS);
    this.#replay = undefined;
    return loaded;
  }

  /** Resolves to nothing if the prompt was cancelled and the agent did not stop in time. */
  async prompt(prompt: Prompt): Promise<PromptReport | undefined> {
    const { turn, signal } = prompt;
    signal.throwIfAborted();
    const exchange = (this.#exchange = new PromptExchange(
      prompt,
      this.connection,
      this.#options,
      this.#exchange,
    ));
    for (const update of this.#backlog.take()) this.#transcribe(exchange, update);
    const started = { eventId: turn.id, modelAtStart: this.settings.model };
    const startedAt = performance.now();
    let stopReason: string | undefined;
    try {
      const response = await this.#steered(prompt, exchange);
      stopReason = signal.aborted ? "cancelled" : response?.stopReason;
      if (!response) return undefined;
      exchange.heard();
      const { segments, toolCalls } = exchange.transcriber;
      return {
        text: segments.join("\n\n"),
        segments,
        toolCalls,
        latencyMs: Math.round(performance.now() - startedAt),
        stopReason: response.stopReason,
        protocolVersion: PROTOCOL_VERSION,
        ...this.#meter.seal(response, exchange.usage, started),
      };
    } finally {
      await this.#subagents.settle(stopReason, prompt.signal);
      await exchange.end();
    }
  }

  get deletable(): boolean {
    return this.connection.hello?.agentCapabilities?.sessionCapabilities?.delete != null;
  }

  /** Never fails. */
  async close(): Promise<void> {
    if (this.#ended) return;
    const tell = this.closable && this.connection.usable;
    this.connection.inbound.forget(this.id);
    if (!tell) return;
    const closing = this.connection.request("session/close", { sessionId: this.id });
    closing.catch((error: unknown) => {
      if (this.connection.usable) this.#host.logger.warn("An agent kept a session open:", error);
    });
    await settlesWithin(closing, CLOSE_MS);
  }

  update(update: acp.SessionUpdate): void {
    if (update.sessionUpdate === "config_option_update") this.settings.note(update);
    if (update.sessionUpdate === "current_mode_update")
      this.settings.noteMode(update.currentModeId);
    if (this.#replay && update.sessionUpdate !== "available_commands_update") {
      if (/^(agent|user|tool)_/.test(update.sessionUpdate)) this.#replay.heardAt = Date.now();
      return;
    }
    const exchange = this.#exchange;
    let usageMetadata: UsageMetadata | undefined;
    if (update.sessionUpdate === "usage_update") {
      usageMetadata = this.#meter.observe(update, this.settings.model);
      if (exchange) exchange.usage = usageMetadata;
    }
    exchange?.heard(update);
    if (exchange) this.#transcribe(exchange, update);
    else this.#backlog.add(update);
    if (/^(config_option|current_mode)_update$/.test(update.sessionUpdate))
      exchange?.optionsMoved();
    const { session, seat } = this.#host;
    tellHost(this.#host, this.#options.onUpdate, {
      roomId: session.id,
      seat,
      update,
      usageMetadata,
    });
  }

  async permit(
    request: acp.RequestPermissionRequest,
    signal: AbortSignal,
  ): Promise<acp.RequestPermissionResponse> {
    return this.#exchange?.permit(request, signal) ?? CANCELLED;
  }

  async question(
    request: acp.CreateElicitationRequest,
    signals: QuestionSignals,
  ): Promise<acp.CreateElicitationResponse> {
    return this.#exchange?.question(request, signals) ?? { action: "cancel" };
  }

  async ready(): Promise<void> {
    await this.#exchange?.transcriber.output.ready();
  }

  end(): void {
    this.#ended = true;
    this.#subagents.end();
    this.#exchange?.transcriber.settle();
  }

  /** A steering prompt that the agent did not take follows as a prompt, within the same turn. */
  async #steered(
    prompt: Prompt,
    exchange: PromptExchange,
  ): Promise<acp.PromptResponse | undefined> {
    const { signal } = prompt;
    for (let words: Words = prompt; ;) {
      const answered = new AbortController();
      const answer = this.#cancellable(words, signal).finally(() => answered.abort());
      const steering = steerWhileRunning(
        this.connection,
        this.id,
        prompt,
        exchange,
        answered.signal,
      );
      // A failure to steer must not end the turn while the agent still works.
      steering.catch(() => {});
      const response = await answer;
      if (words !== prompt) words.onReceived();
      const left = signal.aborted ? undefined : await steering;
      if (!left || signal.aborted) return response;
      exchange.transcriber.output.send({ type: "sample_completed" });
      words = left;
    }
  }

  async #cancellable(words: Words, signal: AbortSignal): Promise<acp.PromptResponse | undefined> {
    const { id: sessionId, connection } = this;
    const answer = connection.prompt({ sessionId, prompt: blocksOf(words) });
    try {
      return await unlessAborted(answer, signal);
    } catch (error) {
      if (!signal.aborted) throw error;
      connection.cancel(sessionId);
      return (await settlesWithin(answer, this.#options.cancelGraceMs)) ? answer : undefined;
    }
  }

  #transcribe({ transcriber }: PromptExchange, update: acp.SessionUpdate): void {
    if (transcriber.output.full) return;
    transcriber.note(update);
    const { output } = transcriber;
    if (update.sessionUpdate === "subagent_update") this.#subagents.note(update, output);
    if (this.#scope === "turn") return;
    switch (update.sessionUpdate) {
      case "usage_update":
        return transcriber.noteUsage(update);
      case "available_commands_update": {
        const commands = update.availableCommands.map(({ name, description, input }) => ({
          name,
          description,
          hint: input?.hint,
        }));
        return output.send({ type: "commands_listed", commands });
      }
      case "config_option_update":
      case "current_mode_update":
        return output.track(output.turn.patch({ configOptions: this.settings.options }));
      case "session_info_update": {
        const { title } = update;
        if (!title) return;
        const next = (): Promise<void> => retitle(output.turn, title);
        return output.track((this.#titling = this.#titling.then(next, next)));
      }
      default:
    }
  }
}
