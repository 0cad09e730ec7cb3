import { agentMessageOf, FamilyCallError, type Agent, type Turn } from "../../runtime/index.js";
import { messageOf } from "../../support/logger.js";
import { sleep } from "../../support/timing.js";
import { PARENT, USER, type RecordedTurn, type Recording, type StepOf } from "./format.js";
import { parseRecording } from "./parse.js";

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
    run: (turn) => new Playback(turn, titles, recording.title).run(turns),
  });
  const subagents: Record<string, Agent> = Object.fromEntries(
    recording.children.map(({ id, turns }) => [id, agentOf(turns)]),
  );
  const steps = recording.turns.flatMap((turn) => turn.steps);
  const authors = new Set(steps.flatMap((step) => ("author" in step && step.author) || []));
  const members = authors.size > 0 ? [...authors].map((id) => ({ id, name: id })) : undefined;
  return { ...agentOf(recording.turns), members };
}

/** Plays one turn. */
class Playback {
  readonly #turn: Turn;
  readonly #titles: Map<string, string>;
  readonly #title: string | undefined;
  readonly #place: Place;

  constructor(turn: Turn, titles: Map<string, string>, title: string | undefined) {
    this.#turn = turn;
    this.#titles = titles;
    this.#title = title;
    const stored = turn.session.memory.replay as Place | undefined;
    this.#place = { played: [], children: [], ...stored };
  }

  async run(turns: RecordedTurn[]): Promise<RecordedTurn["stopReason"]> {
    const turn = this.#turn;
    const from = this.#sender();
    const played = new Map(this.#place.played);
    const index = played.get(from) ?? 0;
    const candidates = turns.filter((recorded) => recorded.from === from);
    const recorded = candidates[index];
    if (!recorded && from === USER)
      throw new Error(`The recording ends after prompt ${candidates.length}`);
    await this.#save({ played: [...played.set(from, index + 1)] });
    if (from === USER && turn.session.title === null) await turn.patch({ title: this.#title });

    for (const step of recorded?.steps ?? []) {
      if (step.type !== "ask") await this.#play(step);
      else if (!(await this.#ask(step))) return undefined;
    }
    if (recorded?.error !== undefined) throw new Error(recorded.error);
    const { finishing } = this.#place;
    if (finishing && (await turn.flush()).unfinishedChildren === 0)
      await turn.finish(finishing.result);
    return recorded?.stopReason;
  }

  /** By sender and not by number, because children report in whatever order they finish. */
  #sender(): string {
    const { input, session } = this.#turn;
    const senderId = agentMessageOf(input)?.senderId;
    if (senderId === undefined) return USER;
    if (senderId === session.parentId) return PARENT;
    return this.#place.children.find(([, liveId]) => liveId === senderId)?.[0] ?? senderId;
  }

  async #play(step: Exclude<RecordedTurn["steps"][number], { type: "ask" }>): Promise<void> {
    const turn = this.#turn;
    switch (step.type) {
      case "say":
      case "think":
        return this.#speak(step);
      case "spawn": {
        const liveId = await turn.spawn(step.child, step.input, this.#titles.get(step.child));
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
        return turn.emit(step);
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

  /** False if an approval went the other way: a denied tool must not be shown to run. */
  async #ask({ request, callId, answer }: StepOf<"ask">): Promise<boolean> {
    const turn = this.#turn;
    const response = await turn.ask(request, { callId });
    if (response.kind !== "approval" || response.allow === (answer ?? true)) return true;
    if (callId !== undefined && !response.allow) {
      const denied = { callId, outcome: "refused", result: "denied by user" } as const;
      await turn.emit({ type: "tool_call_completed", ...denied });
    }
    const verdict = response.allow ? "allowed" : "denied";
    const title = `The recording does not show what happens when this is ${verdict}.`;
    await turn.emit({ type: "notice_raised", severity: "warning", title });
    return false;
  }

  #save(changes: Partial<Place>): Promise<void> {
    return this.#turn.patch({ memory: { replay: { ...Object.assign(this.#place, changes) } } });
  }
}
