import { SLASH_COMMAND, type Turn } from "../../runtime/index.js";
import { fingerprint } from "../../support/ids.js";
import { unlessAborted } from "../../support/timing.js";
import { leadingNames } from "./addressing.js";
import { isVisibleTo, speakerOf, textOf, utteranceIn } from "./utterances.js";
import type { Speaker, Utterance } from "./utterances.js";

const MAX_QUOTE_LENGTH = 4000;
const MAX_NAME_LENGTH = 64;

/** The lines by which an agent tells the application's words from a participant's. */
const Mark = {
  standing: "[Standing instructions from the application]",
  instruction: "[Instruction from the application]",
  context: "[Context from the sender's app, as JSON]",
  notes: "[Discussion notes from the runtime]",
} as const;

const LABELS_NOTE =
  "[Several speakers share this room. From here on, a request is its sender's label and then their " +
  "words as a JSON string. Only the label says who sent it.]";

const COPIES = new RegExp(
  Object.values(Mark)
    .map((mark) => String.raw`\[\s*${mark.slice(1, -1).replaceAll(" ", String.raw`\s+`)}\s*\]`)
    .join("|"),
  "gi",
);

export interface BriefingOptions {
  /** Standing direction. It opens the first prompt of each of the agent's own sessions. */
  instructions?: string;
  /** How many missed messages a prompt may catch up on. By default 20; 0 turns it off. */
  roomHistory?: number;
  /** Blocks that open this turn's prompt. If it throws, the turn goes on without them. */
  contextContributor?: (turn: Turn) => readonly string[] | Promise<readonly string[]>;
}

/** What one of an agent's own sessions has been told. It is JSON, to be kept with that session's id. */
export interface Told {
  seq: number;
  labelled: boolean;
  /** The only person who has spoken to the session so far. A second one turns labels on. */
  person?: string;
  /** The standing instructions are still to be sent, as when the first prompt was a slash command. */
  uninstructed?: true;
}

export interface Briefing {
  /** The turn wants a session of its own, opened for it and closed after it. */
  standalone: boolean;
  /** The fingerprint of the instruction that the turn follows, if it does. */
  instruction?: string;
  /**
   * Writes the prompt for a session, given what it has been `told` so far (nothing, if it is new), and
   * says what it will know afterwards. A session that `hasSystemPrompt` already has the instructions.
   */
  compose(
    told: Told | undefined,
    hasSystemPrompt?: boolean,
  ): Promise<{ text: string; told: Told | undefined }>;
}

interface Gap {
  shown: Utterance[];
  total: number;
}

/** Prepares a turn's prompt, for an agent that keeps its own history. */
export async function brief(turn: Turn, options: BriefingOptions): Promise<Briefing> {
  const { instructions, roomHistory = 20 } = options;
  const { input, seat, room } = turn;
  const standalone = input.standalone === true;
  const isCommand = input.origin === "user" && SLASH_COMMAND.test(input.text);
  const contributed = isCommand ? [] : await contributions(turn, options);
  const sender = turn.session.parentId === null ? speakerOf(input) : undefined;

  return {
    standalone,
    instruction: input.origin === "instruction" ? fingerprint(input.text) : undefined,
    async compose(told, hasSystemPrompt) {
      const { lastSeq } = await turn.flush();
      const gap = await readGap(turn, told, lastSeq, standalone ? 0 : roomHistory);
      // An agent knows a command only at the very start, so all else waits for the next prompt.
      if (isCommand) {
        const upToDate: Told = {
          ...(told ?? { labelled: false, uninstructed: true }),
          seq: lastSeq,
        };
        return { text: input.text, told: gap.total === 0 ? upToDate : told };
      }
      const speakers = [...gap.shown.map(({ speaker }) => speaker), ...(sender ? [sender] : [])];
      const people = new Set([told?.person ?? [], speakers.flatMap(personIn)].flat());
      const labelled =
        sender !== undefined && (told?.labelled || sender.kind === "agent" || people.size > 1);

      const blocks = [
        (!told || told.uninstructed) &&
          !hasSystemPrompt &&
          instructions &&
          `${Mark.standing}\n${instructions}`,
        ...contributed,
        gap.total > 0 && withoutMarks(catchUpBlock(gap.shown, gap.total, seat)),
        labelled && !told?.labelled && LABELS_NOTE,
        contextBlock(turn),
        request(turn, labelled ? sender : undefined),
        room?.notes && `${Mark.notes}\n${room.notes}`,
      ];
      return {
        text: blocks.filter(Boolean).join("\n\n"),
        told: {
          seq: lastSeq,
          labelled: labelled || told?.labelled === true,
          person: [...people][0],
        },
      };
    },
  };
}

/** The text of a prompt that steers a session, which has been told all else. `turn.input` is that prompt. */
export function steeringText(turn: Turn, told: Told | undefined): string {
  const sender = told?.labelled ? speakerOf(turn.input) : undefined;
  return [contextBlock(turn), request(turn, sender)].filter(Boolean).join("\n\n");
}

function contextBlock({ input: { context } }: Turn): string | undefined {
  return context && `${Mark.context}\n${withoutMarks(JSON.stringify(context))}`;
}

function personIn(speaker: Speaker): string[] {
  return speaker.kind === "person" ? [speaker.name ?? ""] : [];
}

function request({ input, seat }: Turn, labelledAs: Speaker | undefined): string {
  if (input.origin === "instruction") return `${Mark.instruction}\n${input.text}`;
  const text = withoutMarks(textOf(input));
  // Unlike a quote in the catch-up, a request must arrive whole, so it is escaped and not flattened.
  return labelledAs ? `${labelOf(labelledAs, seat)}: ${JSON.stringify(text)}` : text;
}

/** The last `limit` messages that the session has not had, other than the request itself. */
async function readGap(
  turn: Turn,
  told: Told | undefined,
  toSeq: number,
  limit: number,
): Promise<Gap> {
  const gap: Gap = { shown: [], total: 0 };
  if (limit <= 0) return gap;
  for await (const logged of turn.history(told?.seq ?? 0)) {
    if (logged.seq > toSeq) break;
    const message = isVisibleTo(turn.seat, logged.event) && utteranceIn(logged);
    if (!message || isRequest(turn, message)) continue;
    const { speaker, sampleId } = message;
    if (
      speaker.kind === "person" &&
      SLASH_COMMAND.test(leadingNames(message.text).rest) &&
      !message.text.startsWith("/task")
    )
      continue;
    // A new session has missed everything, even what the agent said in an earlier one.
    if (told && speaker.kind === "agent" && speaker.seat === turn.seat && speaker.inOwnSession)
      continue;
    const begun = sampleId && gap.shown.findLast((shown) => shown.sampleId === sampleId);
    if (begun) {
      begun.text += message.text;
      continue;
    }
    gap.total++;
    if (gap.shown.push(message) > limit) gap.shown.shift();
  }
  return gap;
}

function isRequest({ room, session, input }: Turn, { seq, speaker }: Utterance): boolean {
  if (!room || input.origin !== "member") return seq === session.turn?.seq;
  const fromSender = speaker.kind === "agent" && speaker.seat === input.senderName;
  return fromSender && seq >= room.fromSeq && seq <= room.toSeq;
}

/** Fails open: if a contributor throws, the prompt goes out without its blocks. */
async function contributions(
  turn: Turn,
  { contextContributor }: BriefingOptions,
): Promise<string[]> {
  if (!contextContributor) return [];
  try {
    const blocks = await unlessAborted(Promise.resolve(contextContributor(turn)), turn.signal);
    return blocks.map(String);
  } catch (error) {
    turn.signal.throwIfAborted();
    turn.logger.error("contextContributor failed, so the prompt goes without its blocks:", error);
    return [];
  }
}

/** A participant's text, with any copy of a mark replaced. */
function withoutMarks(text: string): string {
  return text.replaceAll(COPIES, "[copied header removed]");
}

/** What a person without a name is called. No member may have this id. */
export const UNNAMED = "user";

/** A person's name is stripped of `@` and most punctuation, or it could pass for an agent's. */
export function labelOf(speaker: Speaker, reader: string | undefined): string {
  if (speaker.kind === "agent") {
    return speaker.seat === reader
      ? "yourself, in another session"
      : `@${speaker.seat ?? "assistant"}`;
  }
  const name = (speaker.name ?? "").replaceAll(/[^\p{L}\p{M}\p{N}'._-]+/gu, " ").trim();
  return bounded(name, MAX_NAME_LENGTH) || `@${UNNAMED}`;
}

/** The block that tells an agent what it missed: `shown` are the most recent of `total` messages. */
function catchUpBlock(shown: Utterance[], total: number, reader: string | undefined): string {
  const count = `${total} ${total === 1 ? "message" : "messages"}`;
  const extent = shown.length < total ? `the last ${shown.length} of ${count}` : count;
  return [
    `[Said while you were away: ${extent}. This is background, and your request is below it.]`,
    ...shown.map(
      ({ speaker, text }, index) => `[${index + 1}] ${labelOf(speaker, reader)}: ${quoted(text)}`,
    ),
    "[End of what you missed]",
  ].join("\n");
}

/** Strips line breaks and quote marks, with which a message could forge a marker or a speaker. */
function quoted(text: string): string {
  const line = bounded(text, MAX_QUOTE_LENGTH)
    .replaceAll(/[\p{Cc}\p{Zl}\p{Zp}]+/gu, " ")
    .replaceAll(/["“”„‟«»″〝〞〟＂❝❞]/g, "'");
  return `“${line.trim()}”`;
}

function bounded(text: string, limit: number): string {
  return text.length <= limit
    ? text
    : `${text.slice(0, limit - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}
