import { mergeSources } from "#protocol";
import type { Store } from "../../journal/store.js";
import { pagedEvents } from "../../runtime/commits/draft.js";
import { agentMessageOf, attachmentsOf, SessionNotFoundError } from "../../runtime/index.js";
import type { AskResponse, Input, JournalEvent, SessionHeader } from "../../runtime/index.js";
import { FileCollector, type FileSource } from "./files.js";
import { authorsIn, FORMAT, PARENT, USER, VERSION } from "./format.js";
import type { RecordedTurn, Recording, Step, StepOf } from "./format.js";

const LOCAL_FIELDS = new Set([
  "sampleId",
  "targetId",
  "late",
  "visibleTo",
  "standalone",
  "memo",
  "thrown",
  "client",
]);

/** A store, or a Runtime. */
export type Journals = Pick<Store, "listRoots" | "readTree" | "readEvents"> & {
  files: FileSource;
};

export async function newestSessionId(journals: Journals): Promise<string> {
  const [newest] = await journals.listRoots({ limit: 1 });
  if (!newest) throw new Error("There is no session yet");
  return newest.id;
}

/** Writes down what the agents of a tree did. By default, of the newest. */
export async function record(journals: Journals, sessionId?: string): Promise<Recording> {
  const rootId = sessionId ?? (await newestSessionId(journals));
  const [root, ...children] = (await journals.readTree(rootId, 0))?.headers ?? [];
  if (!root) throw new SessionNotFoundError(rootId);
  const names = new Map(children.map(({ id, agent }, index) => [id, `${agent}-${index + 1}`]));
  const collector = new FileCollector(journals.files);

  async function turnsOf(session: SessionHeader): Promise<RecordedTurn[]> {
    const recorder = new TurnRecorder((id) =>
      id === session.parentId ? PARENT : (names.get(id) ?? id),
    );
    const events = pagedEvents(
      (...range) => journals.readEvents(session.id, ...range),
      0,
      session.lastSeq,
    );
    for await (const { seq, event, at } of events) {
      // A session that is still running is recorded up to the instant at which its tree was read.
      if (seq > session.lastSeq) break;
      recorder.note(event, at);
      await collector.note(session, event);
    }
    return recorder.turns;
  }

  const recorded = children.map(async (child) => ({
    id: names.get(child.id)!,
    title: child.name ?? child.agent,
    turns: await turnsOf(child),
  }));
  const [turns, ...rest] = await Promise.all([turnsOf(root), ...recorded]);
  const authors = authorsIn(turns);
  const members = root.members?.filter(({ id }) => authors.includes(id));
  return {
    format: FORMAT,
    version: VERSION,
    title: root.title ?? undefined,
    members: members?.length ? members : undefined,
    turns,
    children: rest,
    files: Object.keys(collector.files).length > 0 ? collector.files : undefined,
  };
}

/** Folds one session's events into turns of steps. */
class TurnRecorder {
  readonly turns: RecordedTurn[] = [];
  readonly #nameOf: (sessionId: string) => string;
  readonly #messages = new Map<string, StepOf<"say" | "think">>();
  readonly #asks = new Map<string, StepOf<"ask">>();
  /** By sample. A call can go on after its turn has ended, or has been steered. */
  readonly #turnOfCalls = new Map<string, RecordedTurn>();

  #edited = false;

  constructor(nameOf: (sessionId: string) => string) {
    this.#nameOf = nameOf;
  }

  /** What the host does before any prompt becomes part of a first turn. */
  get #turn(): RecordedTurn {
    if (this.turns.length === 0) this.turns.push({ from: USER, steps: [] });
    return this.turns.at(-1)!;
  }

  note(event: JournalEvent, at = ""): void {
    // An edit revises its call in the very next event. A replay gets that from its own user.
    const followsEdit = this.#edited;
    this.#edited = event.type === "ask_answered" && "input" in event.response;
    if (followsEdit && event.type === "tool_call_revised") return;
    switch (event.type) {
      case "turn_started":
        return this.#start(event.input);
      case "input_taken":
        this.#start(event.input);
        this.#turn.steered = true;
        return;
      case "turn_failed":
        this.#turn.error = event.error;
        return;
      case "turn_completed":
        if (event.suggestions) this.#add({ type: "prompts_suggested", prompts: event.suggestions });
        if (event.stopReason !== "completed" && event.stopReason !== "finished")
          this.#turn.stopReason = event.stopReason;
        return;

      case "text_delta":
      case "reasoning_delta": {
        const type = event.type === "text_delta" ? "say" : "think";
        const key = `${type} ${event.sampleId}`;
        const { author } = event;
        const message =
          this.#messages.get(key) ??
          this.#add<StepOf<"say" | "think">>({ type, chunks: [], author });
        this.#messages.set(key, message);
        if (event.text !== "") message.chunks.push(event.text);
        if (event.type === "text_delta" && event.sources)
          message.sources = mergeSources(message.sources, event.sources);
        return;
      }
      case "text_part":
        if (event.part) this.#add({ type: "part_updated", ...event.part, author: event.author });
        for (const content of event.attachments ?? [])
          this.#add({ type: "content_added", content, author: event.author });
        return;

      case "tool_call_requested":
      case "tool_call_revised":
      case "tool_call_started":
      case "tool_progress":
      case "tool_call_completed": {
        const turn = this.#turnOfCalls.get(event.sampleId) ?? this.#turn;
        this.#turnOfCalls.set(event.sampleId, turn);
        turn.steps.push(stepOf(event));
        return;
      }
      case "usage_reported":
      case "plan_updated":
      case "commands_listed":
      case "compaction_applied":
        this.#add(stepOf(event));
        return;
      case "notice_raised":
        // A child's is in its own turn too, and playing that repeats it here.
        if (event.targetId === undefined) this.#add(stepOf(event));
        return;

      case "ask_raised": {
        const { askId, request, call, expiresAt } = event;
        const deadline = expiresAt && { expiresInMs: Date.parse(expiresAt) - Date.parse(at) };
        const step = { type: "ask", request, callId: call?.callId, ...deadline } as const;
        (this.#turnOfCalls.get(call?.sampleId ?? "") ?? this.#turn).steps.push(step);
        this.#asks.set(askId, step);
        return;
      }
      case "ask_answered":
        noteAnswer(this.#asks.get(event.askId)!, event.response);
        return;

      case "child_created": {
        const { childId, input, forCall } = event;
        const awaited = forCall && { callId: forCall.callId };
        this.#add({ type: "spawn", child: this.#nameOf(childId), input, ...awaited });
        return;
      }
      case "message_sent":
        if (event.finished) this.#add({ type: "finish", result: JSON.parse(event.text) });
        else this.#add({ type: "send", to: this.#nameOf(event.recipientId), text: event.text });
        return;
      case "family_call_failed": {
        const { callId, name, args, error } = event;
        this.#add({ type: "tool_call_requested", callId: `failed_${callId}`, name, args });
        const ended = { callId: `failed_${callId}`, outcome: "failed", result: error } as const;
        this.#add({ type: "tool_call_completed", ...ended });
      }
    }
  }

  /** Nothing would start a host's or a room's own turn again, so it joins the turn before it. */
  #start(input: Input): void {
    const message = agentMessageOf(input);
    if (message) this.turns.push({ from: this.#nameOf(message.senderId), steps: [] });
    else if (input.origin === "user") {
      const { text: prompt, content, context } = input;
      const attachments = content && attachmentsOf(input);
      this.turns.push({ from: USER, prompt, attachments, context, steps: [] });
    }
  }

  #add<Added extends Step>(step: Added): Added {
    this.#turn.steps.push(step);
    return step;
  }
}

/** The event without what only has a meaning in the session that it came from. */
function stepOf(event: JournalEvent & Step): Step {
  return Object.fromEntries(
    Object.entries(event).filter(([key]) => !LOCAL_FIELDS.has(key)),
  ) as Step;
}

function noteAnswer(step: StepOf<"ask">, response: AskResponse): void {
  if ("expired" in response) step.expired = response.expired;
  if (response.kind === "declined") step.answer = null;
  else if (response.kind === "form") step.answer = response.values;
  else if (response.kind === "choice") step.answer = response.selected;
  else if (response.kind === "free_text") step.answer = response.text;
  if (response.kind !== "approval") return;
  const { allow, reason, input } = response;
  Object.assign(step, { answer: allow }, reason && { reason }, input !== undefined && { input });
}
