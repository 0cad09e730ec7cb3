import { isCutShort, listOf, textOf, type ContentBlock, type SessionUpdate } from "#protocol";
import { ToolCalls } from "./tool-calls.js";
import type { Echo, PlainUpdate } from "./wire.js";

type StateUpdate = SessionUpdate<"state_update">;

/** How each turn ended, by the agent's id of its last prompt. A replay need not say. */
export type Endings = Map<string, StateUpdate>;

const RUNNING: StateUpdate = { sessionUpdate: "state_update", state: "running" };
const IDLE: StateUpdate = { sessionUpdate: "state_update", state: "idle" };

/**
 * Reads one session's plain updates, from the first, into those that the profile would have sent:
 * numbered, with a prompt under its command id, and each turn ended once and its text made final.
 */
export class SessionReader {
  readonly calls: ToolCalls = new ToolCalls();
  readonly #commandIds: ReadonlyMap<string, string>;
  readonly #endings: Endings;
  #lastPromptId = "";
  /**
   * - `prompted`: a prompt has shown, and no state since.
   * - `assumed`: the same in a replay, which need not say when a turn began or ended.
   */
  #turn: "none" | "prompted" | "assumed" | "reported" = "none";
  #lastStopReason: string | undefined;
  #replaying: boolean;
  readonly #promptIds = new Set<string>();
  #count = 0;
  /** The updates that will make the streamed messages final, by kind and id. */
  readonly #unfinished = new Map<string, SessionUpdate>();
  readonly #gaps = new MediaGaps();

  /** `commandIds` has the prompts that this client sent, by the id that the agent gave each. */
  constructor(commandIds: ReadonlyMap<string, string>, endings: Endings, replaying: boolean) {
    this.#endings = endings;
    this.#commandIds = commandIds;
    this.#replaying = replaying;
  }

  read(update: PlainUpdate): SessionUpdate[] {
    switch (update.sessionUpdate) {
      case "user_message":
      case "user_message_chunk":
        return this.#readPrompt(update);
      case "agent_message_chunk":
      case "agent_thought_chunk": {
        const { messageId } = update;
        const kind = update.sessionUpdate === "agent_message_chunk" ? "message" : "thought";
        const finish = { sessionUpdate: `agent_${kind}`, messageId } as SessionUpdate;
        this.#unfinished.set(kind + messageId, finish);
        return [{ ...update, content: this.#gaps.append(kind + messageId, update.content) }];
      }
      case "agent_message": {
        const { messageId, content } = update;
        if (content === undefined) return [update];
        return [{ ...update, content: this.#gaps.replace(`message${messageId}`, listOf(content)) }];
      }
      case "tool_call_update":
        return this.calls.revise(update, this.#turn === "none" && !this.#replaying);
      case "tool_call_content_chunk":
        return this.calls.append(update);
      case "terminal_update":
        return this.calls.reviseTerminal(update);
      case "terminal_output_chunk":
        return this.calls.print(update);
      case "state_update":
        return [...this.calls.hearState(update), ...this.#readState(update)];
      case "plan_update":
        return [this.#numbered(update)];
      case "replay_complete":
        this.#replaying = false;
        return [];
      default:
        return [update];
    }
  }

  /** The agent has answered the resume. If it has reported no state by now, no turn is running. */
  resumed(): SessionUpdate[] {
    this.#replaying = false;
    return this.#turn === "assumed" ? this.read(IDLE) : [];
  }

  #readPrompt(update: Echo): SessionUpdate[] {
    const isNew = !this.#promptIds.has(update.messageId);
    const messageId = this.#commandIds.get(update.messageId) ?? update.messageId;
    // Until it has content, nothing tells whose prompt it is.
    if (isNew && listOf([update.content].flat()).length === 0) return [];
    this.#promptIds.add(update.messageId);
    if (isNew && !this.#replaying && this.#turn === "none") this.#turn = "prompted";
    const assumesTurn = isNew && this.#replaying && this.#turn !== "reported";
    const ending = assumesTurn && this.#turn === "assumed" ? this.read(IDLE) : [];
    if (isNew) this.#lastPromptId = update.messageId;
    const prompt = this.#numbered({ ...update, messageId });
    if (!assumesTurn) return [prompt];
    this.#turn = "assumed";
    return [...ending, prompt, RUNNING];
  }

  /** Only the first `idle` after work ends a turn. The agent may repeat it, with its stop reason. */
  #readState(update: StateUpdate): SessionUpdate[] {
    if (update.state !== "idle") {
      this.#turn = "reported";
      return [update];
    }
    // An agent that fails at once may never have said `running`.
    const isNews = update.stopReason !== this.#lastStopReason;
    const worked = this.#turn === "prompted" ? isNews : this.#turn !== "none";
    this.#lastStopReason = update.stopReason;
    if (!worked && this.#unfinished.size === 0) return [update];
    const ending = this.#endingOf(update);
    const finishing = isCutShort(ending) ? [] : [...this.#unfinished.values()];
    this.#unfinished.clear();
    this.#turn = "none";
    return [...finishing, this.#numbered(ending)];
  }

  /** A turn that failed must not pass for a success after a reconnect. */
  #endingOf(idle: StateUpdate): StateUpdate {
    const isUntold = this.#turn === "assumed" && !idle.stopReason;
    const ending = (isUntold && this.#endings.get(this.#lastPromptId)) || idle;
    this.#endings.set(this.#lastPromptId, ending);
    return ending;
  }

  #numbered<Update extends SessionUpdate>(update: Update): Update {
    return { ...update, _meta: { ...update._meta, tantra: { cursor: `${++this.#count}.0` } } };
  }
}

/**
 * A message's images and audio show below its text, so the texts on either side of one would run
 * together. This starts the later one in a new paragraph.
 */
class MediaGaps {
  /** What came last in each message that has text. */
  readonly #last = new Map<string, "text" | "media">();

  append(message: string, block: ContentBlock): ContentBlock {
    const last = this.#last.get(message);
    if (last && (block.type === "image" || block.type === "audio"))
      this.#last.set(message, "media");
    const text = textOf(block);
    if (!text) return block;
    this.#last.set(message, "text");
    return last === "media" ? { ...block, text: `\n\n${text}` } : block;
  }

  replace(message: string, blocks: ContentBlock[]): ContentBlock[] {
    this.#last.delete(message);
    return blocks.map((block) => this.append(message, block));
  }
}
