import { denialText, refusalOf } from "../../agents/shared/calls.js";
import { canonicalJson } from "../../runtime/family/agent-input.js";
import {
  PublicError,
  agentMessageOf,
  AskDeclinedError,
  FamilyCallError,
  promptIn,
} from "../../runtime/index.js";
import type { Agent, AskResponse, Input, Turn } from "../../runtime/index.js";
import { messageOf } from "../../support/logger.js";
import { sleep } from "../../support/timing.js";
import { withLiveFiles } from "./files.js";
import { authorsIn, PARENT, parseRecording, USER } from "./format.js";
import type { RecordedTurn, Recording, Step, StepOf } from "./format.js";

/** Where one session stands in the recording. It is stored, so playback outlives a restart. */
interface Place {
  /** How many turns each sender has started. */
  played: [string, number][];
  /** The recording's id and the live id of each child. */
  children: [string, string][];
  /** A result that waits for the last child, when children end in another order this time. */
  finishing?: { result: unknown };
}

/**
 * Makes a scenario of a recording, or of its JSON text. A session's first prompt plays the first
 * recorded turn whatever it says, and so on. Asks are put to the user again.
 *
 * @example
 * import recording from "./checkout.json" with { type: "json" };
 * await acp.use(replay(recording));
 */
export function replay(recording: Recording | object | string): Agent {
  try {
    return playerOf(parseRecording(recording));
  } catch (cause) {
    throw new Error(`Cannot play the recording: ${messageOf(cause)}`, { cause });
  }
}

export function playerOf(recording: Recording): Agent {
  const titles = new Map(recording.children.map(({ id, title }) => [id, title]));
  const agentOf = (turns: RecordedTurn[]): Agent => ({
    get subagents() {
      return subagents;
    },
    run: (turn) => new Playback(turn, titles, recording).run(turns),
  });
  const subagents: Record<string, Agent> = Object.fromEntries(
    recording.children.map(({ id, turns }) => [id, agentOf(turns)]),
  );
  const members = authorsIn(recording.turns).map(
    (id) => recording.members?.find((member) => member.id === id) ?? { id, name: id },
  );
  const firstPrompt = recording.turns[0]?.prompt;
  const player = {
    ...agentOf(recording.turns),
    members: members.length > 0 ? members : undefined,
    accepts: recording.turns.some(({ attachments }) => attachments) ? ["*/*"] : undefined,
    steerable: recording.turns.some(({ steered }) => steered),
    suggestions: firstPrompt ? [firstPrompt] : undefined,
  };
  players.add(player);
  return player;
}

const players = new WeakSet<Agent>();

export function playsRecording(agent: Agent): boolean {
  return players.has(agent);
}

/** Whether a step shows the turn going on, and not just its calls being closed as it was cut off. */
function goesOn(step: Step): boolean {
  return (
    step.type !== "tool_call_completed" ||
    ["succeeded", "failed", "denied", "expired"].includes(step.outcome)
  );
}

/** Any answer to a question will do, but a call must run with the input whose result was recorded. */
function compare(
  response: AskResponse,
  { answer, input, expired }: StepOf<"ask">,
): { verdict: string; asRecorded: boolean } {
  if ("expired" in response && response.expired)
    return { verdict: "left to expire", asRecorded: expired === true };
  if (expired) return { verdict: "answered in time", asRecorded: false };
  if (response.kind !== "approval") {
    const declined = response.kind === "declined";
    return {
      verdict: declined ? "declined" : "answered",
      asRecorded: declined === (answer === null),
    };
  }
  const { allow } = response;
  if (allow !== (answer ?? true))
    return { verdict: allow ? "allowed" : "denied", asRecorded: false };
  if (canonicalJson(response.input) !== canonicalJson(input))
    return { verdict: "run with this input", asRecorded: false };
  return { verdict: allow ? "allowed" : "denied", asRecorded: true };
}

/** Plays one turn. */
class Playback {
  readonly #turn: Turn;
  readonly #titles: Map<string, string>;
  readonly #recording: Recording;
  readonly #place: Place;
  /** The calls that a child is answering, by id. */
  readonly #childCalls = new Map<string, Promise<unknown>>();
  /** What the agent is told of each call that is denied this time, with this user's reason. */
  readonly #denials = new Map<string, string>();

  constructor(turn: Turn, titles: Map<string, string>, recording: Recording) {
    this.#turn = turn;
    this.#titles = titles;
    this.#recording = recording;
    const stored = turn.session.memory.replay as Place | undefined;
    this.#place = { played: [], children: [], ...stored };
  }

  async run(turns: RecordedTurn[]): Promise<RecordedTurn["stopReason"]> {
    const turn = this.#turn;
    if (turn.number > 1 && !turn.session.memory.replay) await this.#findPlace();
    return this.#playNext(turns, this.#sender(turn.input));
  }

  async #playNext(turns: RecordedTurn[], from: string): Promise<RecordedTurn["stopReason"]> {
    const turn = this.#turn;
    const played = new Map(this.#place.played);
    const index = played.get(from) ?? 0;
    const candidates = turns.filter((recorded) => recorded.from === from);
    const recorded = candidates[index];
    if (!recorded && from === USER)
      throw new PublicError(`The recording ends after prompt ${candidates.length}`);
    await this.#save({ played: [...played.set(from, index + 1)] });
    if (from === USER && turn.session.title === null)
      await turn.patch({ title: this.#recording.title });

    const steps = recorded?.steps ?? [];
    const lastProgress = steps.findLastIndex(goesOn);
    for (const [at, step] of steps.entries()) {
      if (step.type !== "ask") await this.#play(step);
      else if (!(await this.#ask(step, at === lastProgress))) return undefined;
    }
    if (recorded?.error !== undefined) throw new PublicError(recorded.error);
    const nextPrompt = turns.filter((each) => each.from === USER)[played.get(USER) ?? 0];
    if (nextPrompt?.steered && (await turn.takeSteer())) return this.#playNext(turns, USER);
    const { finishing } = this.#place;
    if (finishing && (await turn.flush()).unfinishedChildren === 0)
      await turn.finish(finishing.result);
    return recorded?.stopReason;
  }

  /** By sender and not by number, because children report in whatever order they finish. */
  #sender(input: Input): string {
    const { session } = this.#turn;
    const senderId = agentMessageOf(input)?.senderId;
    if (senderId === undefined) return USER;
    if (senderId === session.parentId) return PARENT;
    return this.#place.children.find(([, liveId]) => liveId === senderId)?.[0] ?? senderId;
  }

  async #play(step: Exclude<RecordedTurn["steps"][number], { type: "ask" }>): Promise<void> {
    const turn = this.#turn;
    if (step.type === "tool_call_started" && this.#childCalls.has(step.callId)) return;
    if (step.type === "tool_call_completed" && this.#childCalls.has(step.callId)) {
      await this.#childCalls.get(step.callId);
      return void this.#childCalls.delete(step.callId);
    }
    if (step.type === "tool_call_completed" && step.outcome === "denied")
      return turn.emit({ ...step, result: this.#denials.get(step.callId) ?? step.result });
    switch (step.type) {
      case "say":
      case "think":
        return this.#speak(step);
      case "spawn": {
        const { child: agent, input, callId } = step;
        const name = this.#titles.get(agent);
        if (callId !== undefined)
          return void this.#childCalls.set(callId, turn.runInChild(callId, { agent, input, name }));
        const liveId = await turn.spawn(agent, input, name);
        return this.#save({ children: [...this.#place.children, [step.child, liveId]] });
      }
      case "send": {
        const { parentId } = turn.session;
        const to = step.to === PARENT ? parentId : new Map(this.#place.children).get(step.to);
        // A child that has finished sooner this time shows as a failed call, and the turn goes on.
        return turn.send(to ?? step.to, step.text).catch((error: unknown) => {
          if (!(error instanceof FamilyCallError)) throw error;
        });
      }
      case "finish":
        return this.#save({ finishing: { result: step.result } });
      default:
        return turn.emit(await withLiveFiles(step, this.#recording.files ?? {}, turn));
    }
  }

  async #speak({ type, chunks, sources, author }: StepOf<"say" | "think">): Promise<void> {
    const { pacing, signal } = this.#turn;
    for (const text of chunks) {
      await this.#turn.emit({
        type: type === "say" ? "text_delta" : "reasoning_delta",
        text,
        author,
      });
      if (pacing.wordMs > 0) await sleep(pacing.wordMs, signal);
    }
    if (sources) await this.#turn.emit({ type: "text_delta", text: "", sources, author });
    await this.#turn.emit({ type: "sample_completed" });
  }

  /** False if the recording does not go on from this answer: a denied tool must not be shown to run. */
  async #ask(step: StepOf<"ask">, isLast: boolean): Promise<boolean> {
    const turn = this.#turn;
    const { request, callId, answer, expiresInMs } = step;
    const response = await turn
      .ask(request, { callId, expiresInMs })
      .catch((error: unknown): AskResponse => {
        if (!(error instanceof AskDeclinedError)) throw error;
        return { kind: "declined", expired: error.expired || undefined };
      });
    const neverAnswered = answer === undefined && isLast;
    const { verdict, asRecorded } = compare(response, step);
    const isDenied = callId !== undefined && response.kind === "approval" && !response.allow;
    if (isDenied) this.#denials.set(callId, denialText(response));
    if (!neverAnswered && asRecorded) return true;
    if (isDenied) {
      const ending = { outcome: refusalOf(response), result: denialText(response) };
      await turn.emit({ type: "tool_call_completed", callId, ...ending });
    }
    const title = `The recording does not show what happens when this is ${verdict}.`;
    await turn.emit({ type: "notice_raised", severity: "warning", title });
    return false;
  }

  /** A fork starts with no memory, and finds its place from the turns that it was copied with. */
  async #findPlace(): Promise<void> {
    const played = new Map<string, number>();
    for await (const { event } of this.#turn.history()) {
      if (event.type === "child_created") this.#place.children.push([event.agent, event.childId]);
      const prompt = promptIn(event);
      if (!prompt || prompt.id === this.#turn.id) continue;
      const from = this.#sender(prompt.input);
      played.set(from, (played.get(from) ?? 0) + 1);
    }
    this.#place.played = [...played];
  }

  #save(changes: Partial<Place>): Promise<void> {
    return this.#turn.patch({ memory: { replay: { ...Object.assign(this.#place, changes) } } });
  }
}
