import type { ClientToolCall } from "#protocol";
import {
  callTopic,
  type CallRef,
  type ClientCall,
  type ClientRun,
  type SessionHeader,
} from "../../runtime/index.js";
import { JournalReader } from "../history/journal-reader.js";
import type { Peer } from "../peer.js";
import { callIdOf } from "../projection/project.js";

/** A run survives two renewals that are late or lost. */
const RENEWALS_PER_GRACE = 4;

interface WaitingCall {
  sessionId: string;
  call: CallRef;
  started: boolean;
  /** What `view` lets clients see, if anything. */
  shown: Pick<ClientToolCall, "name" | "input"> | undefined;
}

/**
 * The calls of one tree that wait for a browser, as one connection is told of them. It renews the
 * runs that this connection's tab has taken, because a hidden tab's own timers are throttled.
 */
export class ClientCallDelivery {
  readonly #peer: Peer;
  readonly #rootId: string;
  /** Both by the id on the wire. */
  readonly #calls = new Map<string, WaitingCall>();
  readonly #renewals = new Map<string, ReturnType<typeof setInterval>>();
  #closed = false;

  constructor(peer: Peer, rootId: string) {
    this.#peer = peer;
    this.#rootId = rootId;
  }

  get calls(): ClientToolCall[] {
    return [...this.#calls].flatMap(([toolCallId, { sessionId, started, shown }]) =>
      shown ? { sessionId, toolCallId, ...shown, started } : [],
    );
  }

  async update(sessions: SessionHeader[]): Promise<void> {
    if (!this.#peer.extended) return;
    for (const session of sessions) {
      const open = openCallsOf(session);
      for (const [id, { sessionId }] of this.#calls) {
        if (sessionId !== session.id || open.has(id)) continue;
        this.#calls.delete(id);
        this.#stopRenewing(id);
      }
      for (const [id, { sampleId, callId, run }] of open) {
        const call = { sampleId, callId };
        const { shown } = this.#calls.get(id) ?? { shown: await this.#read(session, call) };
        this.#calls.set(id, { sessionId: session.id, call, shown, started: run !== undefined });
      }
    }
  }

  /** The run that a request names, if its call is one that this connection was shown. */
  runOf(toolCallId: string, runId: string): ClientRun | undefined {
    const open = this.#calls.get(toolCallId);
    return open?.shown && { sessionId: open.sessionId, call: open.call, runId };
  }

  keepRenewing(toolCallId: string, run: ClientRun): void {
    if (this.#closed || !this.#calls.has(toolCallId) || this.#renewals.has(toolCallId)) return;
    const { runtime } = this.#peer.host;
    // If a renewal fails, the next can make up for it. If they keep failing, the turn gives up the run.
    const renew = (): void => void runtime.renewClientRun(this.#rootId, run).catch(() => {});
    this.#renewals.set(
      toolCallId,
      setInterval(renew, runtime.clientToolGraceMs / RENEWALS_PER_GRACE),
    );
  }

  close(): void {
    this.#closed = true;
    for (const id of this.#renewals.keys()) this.#stopRenewing(id);
  }

  #stopRenewing(toolCallId: string): void {
    clearInterval(this.#renewals.get(toolCallId));
    this.#renewals.delete(toolCallId);
  }

  async #read(session: SessionHeader, call: CallRef): Promise<WaitingCall["shown"]> {
    const { host } = this.#peer;
    if ((await host.redactor.childTitle(session)) === undefined) return undefined;
    const reader = new JournalReader(host, session.id, this.#peer);
    const query = {
      afterSeq: session.turn!.seq,
      toSeq: session.lastSeq,
      topics: [callTopic(call)],
    };
    let shown: WaitingCall["shown"];
    for await (const logged of reader.outline(query)) {
      const event = (await reader.see(logged))?.event;
      if (event?.type === "tool_call_requested") shown = { name: event.name, input: event.args };
      if (event?.type === "tool_call_revised" && shown && event.args !== undefined)
        shown.input = event.args;
    }
    return shown;
  }
}

function openCallsOf({ id, turn }: SessionHeader): Map<string, ClientCall> {
  const calls = turn?.cancelled ? [] : (turn?.clientCalls ?? []);
  return new Map(calls.map((call) => [callIdOf(id, call), call]));
}
