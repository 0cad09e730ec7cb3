import { MemoryStore } from "../journal/memory-store.js";
import type { Commit, Store } from "../journal/store.js";
import { attachmentsOf } from "../runtime/index.js";
import type { AskAnswer, AskResponse, Input, PendingAsk, Turn } from "../runtime/index.js";
import { messageOf } from "../support/logger.js";
import { deferred, unlessAborted } from "../support/timing.js";
import {
  serverOptionsIn,
  type ReceivedAnswer,
  type ReceivedPrompt,
  type SeedOptions,
  type TestServerOptions,
} from "./control.js";
import { diagnose, quote, type Situation } from "./diagnosis.js";
import { currentProbe } from "./fault-run/test-probe.js";
import { Gates } from "./gates.js";
import { ServerProcess } from "./process.js";
import { clearRealTimeout, setRealTimeout } from "./real-clock.js";
import type { Seeded } from "./seeded.js";
import { Seeding, type SeedOwner } from "./seeding.js";

/** Under the 5 s of Vitest and Jest, so that the error which explains itself comes first. */
const GATE_TIMEOUT_MS = 4000;

/** Runs the scenario for a test: holds it at gates, seeds with it, and notes what it is sent. */
export class ScenarioRunner {
  readonly process: ServerProcess;
  readonly gates = new Gates();
  readonly prompts: ReceivedPrompt[] = [];
  readonly answers: ReceivedAnswer[] = [];
  readonly #seedings = new Set<Seeding>();
  readonly #seeded: Seeded | undefined;
  readonly #sockets: () => Situation["sockets"];
  readonly #timeoutMs: number;
  #nextAsk = deferred();
  /** How far `passDeadline` has put the server's clock ahead. */
  #skippedMs = 0;

  constructor(
    options: TestServerOptions,
    seeded: Seeded | undefined,
    sockets: () => Situation["sockets"],
    store: Store = new MemoryStore(),
  ) {
    const { scenario, logger, files, pace = 0, gateTimeoutMs } = options;
    this.#seeded = seeded;
    this.#sockets = sockets;
    this.#timeoutMs = gateTimeoutMs ?? GATE_TIMEOUT_MS;
    const pacing = { wordMs: pace, gate: this.#arrive.bind(this) };
    const now = (): Date => new Date((seeded?.now().getTime() ?? Date.now()) + this.#skippedMs);
    const repeatable = { newId: seeded?.newSessionId, now };
    this.process = new ServerProcess(
      { ...serverOptionsIn(options), scenario, logger, files, pacing, store, ...repeatable },
      (commit) => this.#note(commit),
    );
  }

  async reached(gate: string): Promise<void> {
    try {
      await this.#inTime((signal) => this.gates.reached(gate, signal));
    } catch {
      const headline = `Gate ${quote(gate)} was not reached in ${this.#timeoutMs} ms.`;
      throw new Error(headline + (await this.#diagnose()));
    }
  }

  async seed(history: SeedOptions, owner: SeedOwner): Promise<string> {
    const seeding = new Seeding((await this.process.running()).runtime, history, owner);
    this.#seedings.add(seeding);
    try {
      return await this.#inTime((signal) => seeding.run(signal));
    } catch (cause) {
      const headline = `Cannot seed the session: ${messageOf(cause)}.`;
      throw new Error(headline + (await this.#diagnose(seeding.rootId)), { cause });
    } finally {
      this.#seedings.delete(seeding);
    }
  }

  async answer(answer: AskAnswer, by: string | undefined): Promise<boolean> {
    const askId = await this.#asked("Nothing", ([oldest]) => oldest?.askId);
    return (await this.process.running()).runtime.answerAsk(askId, answer, { by });
  }

  async passDeadline(): Promise<void> {
    const first = await this.#asked(
      "Nothing with a deadline",
      (asks) => asks.flatMap(({ expiresAt }) => expiresAt ?? []).toSorted()[0],
    );
    const { runtime } = await this.process.running();
    this.#skippedMs += Math.max(0, Date.parse(first) - runtime.now().getTime());
    await runtime.expireAsks();
  }

  /** Waits until `pick` finds something among the pending asks. */
  #asked(missing: string, pick: (asks: PendingAsk[]) => string | undefined): Promise<string> {
    return this.#inTime(async (signal) => {
      for (;;) {
        const raised = this.#nextAsk.promise;
        const picked = pick(await (await this.process.running()).runtime.asks());
        if (picked) return picked;
        await unlessAborted(raised, signal).catch(async () => {
          const headline = `${missing} was asked in ${this.#timeoutMs} ms.`;
          throw new Error(headline + (await this.#diagnose()));
        });
      }
    });
  }

  async #arrive(gate: string, turn: Turn): Promise<void> {
    if ([...this.#seedings].some((seeding) => seeding.letsThrough(gate, turn))) return;
    await this.gates.arrive(gate, turn);
  }

  #note({ tree, events, asks }: Commit): void {
    if (asks?.raised.length) {
      this.#nextAsk.resolve();
      this.#nextAsk = deferred();
    }
    const fromClient = ![...this.#seedings].some(({ rootId }) => rootId === tree.rootId);
    // A fork's first commit repeats its source's past. Only its last event can be a new prompt.
    const creates = tree.revision === 1;
    for (const { sessionId, event } of creates ? events.slice(-1) : events) {
      if (event.type === "input_queued" && event.input.origin === "user") {
        const { commandId, input } = event;
        this.#seeded?.tick();
        if (!fromClient) continue;
        this.prompts.push({ sessionId, commandId, ...receivedOf(input) });
        currentProbe()?.accepted(`the prompt ${JSON.stringify(input.text)}`);
      } else if (event.type === "ask_answered" && fromClient && wasGiven(event.response)) {
        this.answers.push({ sessionId, askId: event.askId, response: event.response });
        currentProbe()?.accepted(`the answer ${JSON.stringify(event.response)}`);
      }
    }
  }

  async #inTime<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const deadline = new AbortController();
    const expire = (): void => deadline.abort(new Error(`it took over ${this.#timeoutMs} ms`));
    const timer = setRealTimeout(expire, this.#timeoutMs);
    return work(deadline.signal).finally(() => clearRealTimeout(timer));
  }

  #diagnose(rootId?: string): Promise<string> {
    const { store, storeDown } = this.process;
    const clients = { sockets: this.#sockets(), prompts: this.prompts.length };
    return diagnose({ store, storeDown, gates: this.gates, ...clients }, rootId);
  }
}

/** Not by a deadline, an allowance or a prompt that steers. */
function wasGiven(response: AskResponse): boolean {
  return !("expired" in response || "rememberedFrom" in response || "steered" in response);
}

function receivedOf(input: Input): Pick<ReceivedPrompt, "text" | "files" | "context"> {
  const { text, content, context } = input;
  return { text, ...(content && { files: attachmentsOf(input) }), ...(context && { context }) };
}
