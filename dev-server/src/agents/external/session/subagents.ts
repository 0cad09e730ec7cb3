/** The subagents that an agent runs by itself, each shown as a child session. */
import type * as acp from "@agentclientprotocol/sdk";
import { SUBAGENT } from "../../shared/utterances.js";
import { unlessAborted } from "../../../support/timing.js";
import type { AgentConnection } from "../connection/agent-connection.js";
import type { QuestionSignals, SessionListener } from "../connection/inbound.js";
import type { Options } from "../options.js";
import { CANCELLED } from "../asks/permissions.js";
import { SubagentRun, type RunEnd } from "./subagent-run.js";
import type { TurnOutput } from "../transcript/turn-output.js";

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
