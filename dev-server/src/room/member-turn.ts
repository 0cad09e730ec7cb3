import { isVisibleTo, ReplyText } from "../agents/shared/utterances.js";
import {
  TurnEndedError,
  type Agent,
  type AgentOutput,
  type Input,
  type LoggedEvent,
  type Memo,
  type Message,
  type Turn,
  type AgentReply,
} from "../runtime/index.js";
import { quietIfDropped } from "../support/quiet.js";
import { deferred } from "../support/timing.js";
import { inputFor } from "./attachments.js";
import type { Seat } from "./seat.js";
import { TASK } from "./task.js";

/** What a member is asked to answer. */
export interface Cue {
  input: Input;
  fromSeq: number;
  toSeq: number;
  notes?: string;
}

export interface Said {
  text: string;
  stopReason: Awaited<ReturnType<Agent["run"]>>;
}

/**
 * Runs one member within the room's turn. It returns nothing if the member is held,
 * before or while it runs.
 */
export async function runMember(
  turn: Turn,
  seat: Seat,
  { input: given, ...room }: Cue,
): Promise<Said | undefined> {
  const header = await turn.flush();
  if (seat.isHeld(header)) return undefined;
  const input = await inputFor(turn, seat, given);
  if (turn.signal.aborted) return undefined;

  const abort = new AbortController();
  const signal = AbortSignal.any([turn.signal, abort.signal]);
  const reply = new ReplyText();
  const outOfGrace = deferred<undefined>();
  let grace: ReturnType<typeof setTimeout> | undefined;
  let ended = false;
  signal.addEventListener("abort", () => {
    if (!ended) grace = setTimeout(outOfGrace.resolve, seat.agent.cancelGraceMs ?? 0, undefined);
  });
  turn.watch((changed) => {
    if (seat.isHeld(changed)) abort.abort(new TurnEndedError());
  });

  function signed(output: AgentOutput): AgentOutput {
    const author = seat.id;
    if ("callId" in output) return { ...output, callId: seat.qualify(output.callId), author };
    if (output.type === "commands_listed") {
      // A member's list replaces the menu, where the room's own command must stay.
      const own = output.commands.filter(({ name }) => name !== TASK.name);
      return { ...output, commands: [TASK, ...own], author };
    }
    if (output.type !== "notice_raised" || !output.while) return { ...output, author };
    const configId = seat.qualify(output.while.configId);
    return { ...output, while: { ...output.while, configId }, author };
  }

  const memberTurn = quietIfDropped<Turn>({
    ...turn,
    ...seat.session({ ...turn, session: header }),
    input,
    room,
    signal,
    async emit(output) {
      if (ended) throw new TurnEndedError();
      reply.note(output);
      await turn.emit(signed(output));
    },
    emitLate: (output) => turn.emitLate(signed(output)),
    flush: async () => seat.view(await turn.flush()),
    watch: (listener) => turn.watch((changed) => listener(seat.view(changed))),
    ask: (request, options = {}) =>
      turn.ask(request, {
        author: seat.id,
        unsteerable: !seat.agent.steerable,
        expiresInMs: options.expiresInMs,
        callId: options.callId === undefined ? undefined : seat.qualify(options.callId),
        signal: options.signal ? AbortSignal.any([signal, options.signal]) : signal,
      }),
    async takeSteer(look) {
      signal.throwIfAborted();
      const steer = await turn.takeSteer(look);
      if (steer) reply.note({ type: "sample_completed" });
      return steer && inputFor(turn, seat, steer);
    },
    untilSteered: (options) =>
      turn.untilSteered({ signal: AbortSignal.any([signal, options?.signal ?? signal]) }),
    runTool: (callId, effect) => turn.runTool(seat.qualify(callId), effect),
    runInClient: (callId) => turn.runInClient(seat.qualify(callId)),
    runInChild: (callId, { agent, input: text, name = agent }) =>
      turn.runInChild(seat.qualify(callId), { agent: seat.qualify(agent), input: text, name }),
    spawn: (agent, text, name = agent) => turn.spawn(seat.qualify(agent), text, name),
    history: (...range) => visibleHistory(turn.history(...range), seat.id),
    messages: async () => messagesFor(seat, await turn.messages()),
    sinceCompaction: async () =>
      (await turn.sinceCompaction(seat.id)).flatMap((entry): (Message | Memo)[] => {
        if (entry.role !== "memo") return messagesFor(seat, [entry]);
        return entry.author === seat.id ? [entry] : [];
      }),
  });

  try {
    const stopReason = await Promise.race([seat.agent.run(memberTurn), outOfGrace.promise]);
    return signal.aborted ? undefined : { text: reply.text, stopReason };
  } catch (error) {
    if (signal.aborted) return undefined;
    throw error;
  } finally {
    ended = true;
    clearTimeout(grace);
    abort.abort(new TurnEndedError());
    if (!turn.signal.aborted) await turn.emit({ type: "sample_completed" });
  }
}

async function* visibleHistory(
  events: AsyncIterable<LoggedEvent>,
  seat: string,
): AsyncGenerator<LoggedEvent> {
  for await (const logged of events) if (isVisibleTo(seat, logged.event)) yield logged;
}

/** A room's messages as one member may see them: its own in full, and of the others what they said. */
function messagesFor(seat: Seat, messages: Message[]): Message[] {
  return messages.flatMap((message): Message | [] => {
    const { visibleTo } = message.role === "user" ? message.input : message;
    if (visibleTo && !visibleTo.includes(seat.id)) return [];
    if (message.role === "user") return message;
    const { turnId, author, text } = message;
    if (author === seat.id) return withOwnCallIds(seat, message);
    if (text === "") return [];
    return { role: "user", turnId, input: { text, origin: "member", senderName: author } };
  });
}

function withOwnCallIds(seat: Seat, reply: AgentReply): AgentReply {
  const calls = reply.calls.flatMap((call) => {
    const callId = seat.own(call.callId);
    return callId === undefined ? [] : { ...call, callId };
  });
  return { ...reply, calls };
}
