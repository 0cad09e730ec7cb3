import type * as acp from "@agentclientprotocol/sdk";
import { ExplainedError, type Turn, type Agent, type Input } from "../../../runtime/index.js";
import { answerQuestion, CANCELLED, permit } from "../asks.js";
import { AgentRefusalError, type AgentConnection } from "../connection/agent-connection.js";
import type { QuestionSignals } from "../connection/inbound.js";
import type { Options } from "../options.js";
import { involvesPeople } from "../policy.js";
import { Transcriber } from "../transcript/transcriber.js";
import { TurnOutput } from "../transcript/turn-output.js";
import type { UsageMetadata } from "../usage.js";

/** An agent sends these updates at any time, so they do not show that it has read a prompt. */
const HOUSEKEEPING = new Set<acp.SessionUpdate["sessionUpdate"]>([
  "available_commands_update",
  "config_option_update",
  "current_mode_update",
  "session_info_update",
]);

/** What the agent is sent, to start its work or to steer it. */
export interface Words {
  text: string;
  files: acp.ContentBlock[];
  /** Called once, at the first sign that the agent has it. */
  onReceived(): void;
}

export function blocksOf({ text, files }: Words): acp.ContentBlock[] {
  return text === "" && files.length > 0 ? files : [{ type: "text", text }, ...files];
}

export interface Prompt extends Words {
  turn: Turn;
  /** Cancels it. */
  signal: AbortSignal;
  /** Without it, the prompt is never steered. */
  composeSteer?: (input: Input) => Promise<Words>;
  /** The agent has changed its own options. `agreed` says that a person may have told it to. */
  onOptionsMoved?(agreed: boolean): void;
}

/** One prompt, and all that the agent sends and asks from then until the next. */
export class PromptExchange {
  readonly transcriber: Transcriber;
  /** The agent has sent something, so the prompt must never be sent again. */
  active = false;
  usage: UsageMetadata | undefined;
  readonly #prompt: Omit<Prompt, "files">;
  readonly #options: Options;
  readonly #answered = new AbortController();
  #received = false;
  #stopped = false;
  /** A person has sent a slash command, or clicked an option that lasts. Either can change the mode. */
  #mayChangeMode: boolean;

  constructor(
    prompt: Prompt,
    connection: AgentConnection,
    options: Options,
    previous: PromptExchange | undefined,
  ) {
    // An exchange outlives its turn, and must not keep the files' bytes in memory.
    const { files: _files, ...kept } = prompt;
    this.#prompt = kept;
    this.#options = options;
    this.#mayChangeMode = prompt.turn.input.origin === "user" && prompt.text.startsWith("/");
    const output = new TurnOutput(
      prompt.turn,
      connection.secrets.credentials,
      previous?.transcriber.output,
    );
    previous?.transcriber.settle();
    this.transcriber = new Transcriber(output, prompt.text, options, previous?.transcriber);
  }

  /** Notes that the agent has sent something since the prompt went out. */
  heard(update?: acp.SessionUpdate): void {
    if (this.#answered.signal.aborted) return;
    this.active = true;
    if (this.#received || (update && HOUSEKEEPING.has(update.sessionUpdate))) return;
    this.#received = true;
    this.#prompt.onReceived();
  }

  optionsMoved(): void {
    if (!this.#answered.signal.aborted) this.#prompt.onOptionsMoved?.(this.#mayChangeMode);
  }

  /** The prompt is over. Its open requests are answered `cancelled`. */
  async end(): Promise<void> {
    this.#stopped = this.#prompt.signal.aborted;
    this.#answered.abort();
    this.transcriber.settle();
    await this.transcriber.output.endTurn();
  }

  async permit(
    { toolCall, options }: acp.RequestPermissionRequest,
    withdrawn: AbortSignal,
  ): Promise<acp.RequestPermissionResponse> {
    this.heard();
    this.transcriber.output.endOfText();
    const call = this.transcriber.subjectOf(toolCall);
    if (!this.#answered.signal.aborted) {
      const response = await permit(call, options, this.#options, this.#whileRunning(withdrawn));
      const selected = "optionId" in response.outcome && response.outcome.optionId;
      this.#mayChangeMode ||= options.some(
        ({ optionId, kind }) => optionId === selected && kind === "allow_always",
      );
      return response;
    }
    // Background work is still subject to the policy, unless it outlived a Stop.
    return this.#stopped ? CANCELLED : permit(call, options, this.#options, withdrawn);
  }

  async question(
    request: acp.CreateElicitationRequest,
    { withdrawn, completed }: QuestionSignals,
  ): Promise<acp.CreateElicitationResponse> {
    this.heard();
    if (!involvesPeople(this.#options.permissions)) return { action: "decline" };
    const { output } = this.transcriber;
    output.endOfText();
    completed.addEventListener("abort", () =>
      output.send({ type: "notice_raised", severity: "info", title: `Done: ${request.message}` }),
    );
    const callId = this.transcriber.cardOf(
      "toolCallId" in request ? String(request.toolCallId) : "",
    );
    const signal = this.#whileRunning(AbortSignal.any([withdrawn, completed]));
    try {
      await output.emitted();
      return await answerQuestion(request, output.turn, { callId, signal });
    } catch (error) {
      if (signal.aborted) return { action: "cancel" };
      throw error;
    }
  }

  #whileRunning(signal: AbortSignal): AbortSignal {
    return AbortSignal.any([signal, this.#prompt.signal, this.#answered.signal]);
  }
}

export type Ending = Awaited<ReturnType<Agent["run"]>>;

const ENDINGS = new Map<string, Ending>([
  ["end_turn", undefined],
  ["max_tokens", "max_tokens"],
  ["max_turn_requests", "max_steps"],
  ["refusal", "refusal"],
  ["cancelled", "cancelled"],
]);

/** Only `end_turn` is a success, so a reason that ACP does not have fails the turn. */
export function endingOf(stopReason: string): Ending {
  if (ENDINGS.has(stopReason)) return ENDINGS.get(stopReason);
  throw new ExplainedError(
    `The agent stopped with the reason ${JSON.stringify(stopReason).slice(0, 200)}`,
  );
}

/** Steering a running prompt takes a method that ACP itself does not have. */
export function takesSteering(hello: acp.InitializeResponse | undefined): boolean {
  return Object(hello?._meta?.steering).supported === true;
}

/**
 * Steers until `answered` aborts. A prompt is taken from the queue before it is sent, so that no
 * crash can deliver it twice. One that the agent then does not take is returned, to be sent as a prompt.
 */
export async function steerWhileRunning(
  connection: AgentConnection,
  sessionId: string,
  { turn, composeSteer }: Prompt,
  { transcriber }: PromptExchange,
  answered: AbortSignal,
): Promise<Words | undefined> {
  if (!composeSteer || !takesSteering(connection.hello)) return undefined;
  const signal = AbortSignal.any([answered, turn.signal]);
  for (;;) {
    await turn.untilSteered({ signal }).catch((error: unknown) => {
      if (!signal.aborted) throw error;
    });
    if (signal.aborted) return undefined;
    transcriber.output.endOfText();
    await transcriber.output.emitted();
    const input = await turn.takeSteer();
    if (!input) continue;
    const steer = await composeSteer(input);
    transcriber.expectEcho(steer.text);
    if (signal.aborted || !(await inject(connection, sessionId, steer))) return steer;
    steer.onReceived();
  }
}

async function inject(
  connection: AgentConnection,
  sessionId: string,
  steer: Words,
): Promise<boolean> {
  // Without this, an agent whose turn has just ended starts one that no request of ours waits for.
  const _meta = { steering: { idleBehavior: "promptRequired" } };
  try {
    const { outcome } = Object(
      await connection.steer({ sessionId, prompt: blocksOf(steer), _meta }),
    );
    return outcome === "injected" || outcome === "startedNewTurn";
  } catch (error) {
    if (error instanceof AgentRefusalError) return false;
    throw error;
  }
}
