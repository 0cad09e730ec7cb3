import { type ContentBlock, fileOf, isTextBlock } from "#protocol";
import { agentMessageOf, attachmentsOf, callTopic, pagedOutline } from "../../runtime/index.js";
import type { AgentMessage, Input, JournalEvent, LoggedEvent } from "../../runtime/index.js";
import type { CallRef, EventOf, Runtime, SessionHeader } from "../../runtime/index.js";
import { spacedJson } from "../../support/json.js";
import { decodeText, type AcpServerOptions } from "../hooks.js";

export type SeenInput =
  | { from: "user"; content: ContentBlock[]; submittedBy?: string }
  | { from: "application"; text: string }
  | ({ from: "agent"; hidden: boolean } & AgentMessage);

/** An event as clients may see it, with all that projecting it needs. */
export interface SeenEvent {
  sessionId: string;
  seq: number;
  event: JournalEvent;
  /** For an event that holds an input. */
  input?: SeenInput;
  /** For an answer whose question `view` hides. */
  answerHidden?: boolean;
}

function holdsInput(event: JournalEvent): event is Extract<JournalEvent, { input: Input }> {
  return ["input_queued", "turn_started", "input_taken"].includes(event.type);
}

type AskRaised = EventOf<"ask_raised">;

function inputIn(event: JournalEvent | undefined): unknown {
  return event && "args" in event ? event.args : undefined;
}

/** Applies `view`, and all that follows from it. Nothing in a journal reaches a client another way. */
export class EventRedactor {
  readonly #runtime: Runtime;
  readonly #agent: string;
  readonly #view: AcpServerOptions["view"];
  readonly #decode: NonNullable<AcpServerOptions["decodeInput"]>;

  constructor(runtime: Runtime, hooks: Pick<AcpServerOptions, "agent" | "view" | "decodeInput">) {
    this.#agent = hooks.agent;
    this.#runtime = runtime;
    this.#view = hooks.view;
    this.#decode = hooks.decodeInput ?? decodeText;
  }

  get redacts(): boolean {
    return this.#view !== undefined;
  }

  /** Whether `see` would change nothing. Most of a journal is such events, and needs no `await`. */
  passes({ event }: LoggedEvent): boolean {
    return !this.#view && !holdsInput(event);
  }

  async see(logged: LoggedEvent): Promise<SeenEvent | undefined> {
    const { sessionId, seq } = logged;
    const event = this.#view ? await this.#redact(logged) : logged.event;
    if (!event) return undefined;
    if (this.#view && event.type === "ask_answered") {
      const raised = event.raisedSeq && (await this.seeAt(sessionId, event.raisedSeq));
      return { sessionId, seq, event, answerHidden: !raised || raised.event.type !== "ask_raised" };
    }
    if (this.#view && event.type === "ask_raised")
      return { sessionId, seq, event: await this.#followingItsCall(logged, event) };
    if (!holdsInput(event)) return { sessionId, seq, event };
    const input = await this.#classify(sessionId, event.input);
    return { sessionId, seq, event, input };
  }

  async seeAt(sessionId: string, seq: number): Promise<SeenEvent | undefined> {
    const [logged] = await this.#runtime.readEvents(sessionId, seq - 1, 1);
    return logged && this.see(logged);
  }

  /** What a child is called, or nothing if it or one of its ancestors is hidden. */
  async childTitle(child: SessionHeader): Promise<string | undefined> {
    const { parentId, spawnSeq } = child;
    if (!this.#view || parentId === null || spawnSeq === null) return child.name ?? child.agent;
    if (await this.#hides(parentId)) return undefined;
    const event = (await this.seeAt(parentId, spawnSeq))?.event;
    return event?.type === "child_created" ? (event.name ?? event.agent) : undefined;
  }

  async #hides(sessionId: string): Promise<boolean> {
    const session = await this.#runtime.header(sessionId);
    return session !== undefined && (await this.childTitle(session)) === undefined;
  }

  async #redact(logged: LoggedEvent): Promise<JournalEvent | undefined> {
    const { event } = logged;
    if (event.type === "memo_stored" || event.type === "tokens_spent") return undefined;
    if (event.type === "input_taken") {
      // `view` is shown it as the start of a turn, so that a rule for prompts cannot miss it.
      const { commandId: turnId, input } = event;
      const started = { type: "turn_started", turnId, agent: this.#agent, input } as const;
      const viewed = await this.#redact({ ...logged, event: started });
      return viewed && holdsInput(viewed) ? { ...event, input: viewed.input } : undefined;
    }
    // A summary of a model's history repeats what `view` masks in the events that it sums up.
    const isOfHistory = event.type === "compaction_applied" && event.memo !== undefined;
    const given = isOfHistory ? { ...event, summary: "", memo: undefined } : event;
    const viewed = await this.#view?.(structuredClone({ ...logged, event: given }));
    const targetId =
      "recipientId" in event ? event.recipientId : "targetId" in event && event.targetId;
    return targetId && (await this.#hides(targetId)) ? undefined : viewed?.event;
  }

  /**
   * An approval shows and edits its call's input. Where `view` changed that input, the approval
   * must not give it away, and an edit would make the call run with the mask in place of the value.
   */
  async #followingItsCall(stored: LoggedEvent, seen: AskRaised): Promise<AskRaised> {
    const { call, request: asked } = stored.event as AskRaised;
    if (!call || asked.kind !== "approval" || seen.request.kind !== "approval") return seen;
    const last = await this.#lastInput(stored, call);
    const input = spacedJson(inputIn(last?.event) ?? {});
    const shown = spacedJson(inputIn(last && (await this.#redact(last))) ?? {});
    if (shown === input && seen.request.body === asked.body) return seen;
    const body = seen.request.body === input ? shown : seen.request.body;
    return { ...seen, request: { ...seen.request, body, editable: false } };
  }

  /** The event that gave a call the input that it had when `ask` was raised. */
  async #lastInput(ask: LoggedEvent, call: CallRef): Promise<LoggedEvent | undefined> {
    const events = pagedOutline((query) => this.#runtime.readOutline(ask.sessionId, query), {
      afterSeq: 0,
      toSeq: ask.seq,
      topics: [callTopic(call)],
      newestFirst: true,
      limit: 4,
    });
    for await (const logged of events) if (inputIn(logged.event) !== undefined) return logged;
    return undefined;
  }

  async #classify(sessionId: string, input: Input): Promise<SeenInput> {
    if (input.origin === "instruction") return { from: "application", text: input.text };
    const message = agentMessageOf(input);
    if (message && (await this.#areKin(sessionId, message.senderId))) {
      return {
        from: "agent",
        ...message,
        hidden: this.redacts && (await this.#hides(message.senderId)),
      };
    }
    return {
      from: "user",
      content: await this.#contentOf(input),
      submittedBy: input.submittedBy,
    };
  }

  /** The text comes from `input.text` alone, so that a `view` which redacts that has redacted it all. */
  async #contentOf(input: Input): Promise<ContentBlock[]> {
    const files = attachmentsOf(input);
    if (files.length === 0) return this.#decode(input.text);
    const decoded = await this.#decode(input.text);
    const shown = new Set(files.map((block) => JSON.stringify(block)));
    // `decodeInput` may bring back the very files that went along.
    const rest = decoded.filter((block) => block.text !== "" && !shown.has(JSON.stringify(block)));
    return [...rest, ...files];
  }

  async #areKin(sessionId: string, otherId: string): Promise<boolean> {
    if ((await this.#runtime.header(otherId))?.parentId === sessionId) return true;
    return (await this.#runtime.header(sessionId))?.parentId === otherId;
  }
}

/** What the transcript will show of the input in an event: its text, or else a file's name. */
export async function shownText(redactor: EventRedactor, started: LoggedEvent): Promise<string> {
  const seen = await redactor.see(started);
  const blocks = seen?.input?.from === "user" ? seen.input.content : [];
  const text = blocks.filter(isTextBlock).map((block) => block.text);
  return text.join(" ").trim() || (blocks.map(fileOf).find(Boolean)?.name ?? "");
}
