import { identityOf } from "../../journal/upgrade.js";
import { canonicalJson } from "../../runtime/family/agent-input.js";
import {
  FamilyCallError,
  TurnInterruptedError,
  type AgentOutput,
  type AskOptions,
  type AskRequest,
  type AskResponse,
  type Input,
  type SessionHeader,
  type Turn,
} from "../../runtime/index.js";
import { deferred, nextTask } from "../../support/timing.js";
import { pastOf, type Act, type Past } from "./past.js";

/**
 * A script's turn as it is run again from the top. What the script did before is checked against
 * the journal and not done again, and it gets the same results; from there on, its calls are real.
 */
export class Rerun {
  /** Stands in for the real turn. */
  readonly turn: Turn;
  readonly #real: Turn;
  readonly #past: Past;
  readonly #diverged = deferred<never>();
  readonly #order: RerunOrder;

  static async of(turn: Turn): Promise<Rerun> {
    return new Rerun(turn, await pastOf(turn));
  }

  private constructor(turn: Turn, past: Past) {
    this.#real = turn;
    this.#past = past;
    this.#order = new RerunOrder(past);
    this.turn = {
      ...turn,
      emit: (output) => this.#emit(output),
      ask: (request, options) => this.#ask(request, options),
      patch: async (changes) => (past.remaining > 0 ? undefined : turn.patch(changes)),
      runTool: (callId, effect) => this.#call(callId, () => turn.runTool(callId, effect)),
      runInClient: (callId) => this.#call(callId, () => turn.runInClient(callId)),
      runInChild: (callId, task) => this.#call(callId, () => turn.runInChild(callId, task)),
      takeSteer: (look) => this.#takeSteer(look),
      untilSteered: (options) =>
        past.steers.size > 0 ? Promise.resolve() : turn.untilSteered(options),
      spawn: (agent, input, name) =>
        this.#family("spawn", { agent_name: agent, input, name }, () =>
          turn.spawn(agent, input, name),
        ),
      send: (id, input) =>
        this.#family("send", { agent_id: id, input }, () => turn.send(id, input)),
      status: (id) =>
        this.#family<SessionHeader>("status", { agent_id: id }, () => turn.status(id)),
      finish: (result) => this.#family("finish", { result }, () => turn.finish(result)),
    };
  }

  /** Settles as the script does, unless it leaves the path that it took before. */
  follow<T>(script: Promise<T>): Promise<T> {
    const ended = script.finally(() => this.#fresh("ended", async () => {}));
    return Promise.race([ended, this.#diverged.promise]);
  }

  /** Waits as `wait` does, unless the script has been past this point before. */
  pause(wait: () => Promise<void>): Promise<void> {
    return this.#past.remaining === 0 ? wait() : this.#order.pause();
  }

  #emit(output: AgentOutput): Promise<void> {
    const emit = (): Promise<void> => this.#real.emit(output);
    switch (output.type) {
      // Neither is stored as an event of its own.
      case "sample_completed":
      case "prompts_suggested":
        return emit();
      case "text_delta":
      case "reasoning_delta": {
        if (output.type === "text_delta" && output.sources)
          return this.#past.takeSources(output.sources) ? Promise.resolve() : emit();
        const said = this.#past.takeText(output.type, output.text);
        const act = `said ${JSON.stringify(output.text)}`;
        if (said === undefined) return this.#fresh(act, emit);
        return said ? Promise.resolve() : this.#diverge(act);
      }
      case "tool_call_requested": {
        const act = { name: output.name, input: output.args };
        return this.#once("call", act, emit, async () => {});
      }
      default:
        if (!("callId" in output))
          return this.#once(output.type, { name: output.type }, emit, async () => {});
        return this.#past.endedCalls.has(output.callId) ? Promise.resolve() : emit();
    }
  }

  /** The Runtime knows an ask that it has seen before, so this only checks that it is the same. */
  #ask(request: AskRequest, options: AskOptions = {}): Promise<AskResponse> {
    const ask = (): Promise<AskResponse> => this.#real.ask(request, options);
    return this.#once(
      `ask ${options.callId ?? ""}`,
      { name: "ask", input: identityOf(request) },
      ask,
      ({ endSeq }) => (endSeq ? this.#stored(endSeq, ask()) : ask()),
    );
  }

  /** Each look finds what it found before: a prompt, or nothing. */
  async #takeSteer(look: number | undefined): Promise<Input | undefined> {
    if (this.#past.remaining === 0) return this.#real.takeSteer(look);
    const input = this.#past.steers.get(look);
    if (!input) return this.#real.keepInMemory(this.#order.pause()).then(() => undefined);
    this.#past.steers.delete(look);
    return this.#stored(this.#past.take("steer")!.seq, Promise.resolve(input));
  }

  #call<T>(callId: string, run: () => Promise<T>): Promise<T> {
    const endSeq = this.#past.endedCalls.get(callId);
    if (endSeq) return this.#stored(endSeq, run());
    // A call that is with the browser already is only waited for again.
    return this.#past.clientCalls.has(callId) ? run() : this.#fresh("ran a tool", run);
  }

  #stored<T>(seq: number, result: Promise<T>): Promise<T> {
    return this.#real.keepInMemory(this.#order.result(seq, result));
  }

  #family<T>(name: string, input: unknown, call: () => Promise<T>): Promise<T> {
    return this.#once("family", { name, input }, call, async ({ outcome, result, endSeq }) => {
      await this.#stored(endSeq!, Promise.resolve());
      if (outcome === "failed") throw new FamilyCallError(String(result));
      return result as T;
    });
  }

  #once<T>(
    kind: string,
    act: Pick<Act, "name" | "input">,
    first: () => Promise<T>,
    again: (earlier: Act) => Promise<T>,
  ): Promise<T> {
    const earlier = this.#past.take(kind);
    if (!earlier) return this.#fresh(`came to ${act.name}`, first);
    if (earlier.name !== act.name) return this.#diverge(`came to ${act.name}, not ${earlier.name}`);
    if (canonicalJson(earlier.input) === canonicalJson(act.input)) return again(earlier);
    return this.#diverge(`came to ${act.name} with other arguments`);
  }

  /** Holds back a new act until the script's other branches have repeated all that they did before. */
  #fresh<T>(act: string, work: () => Promise<T>): Promise<T> {
    if (this.#past.remaining === 0) return work();
    const caughtUp = this.#real.keepInMemory(this.#order.catchUp());
    return caughtUp.then((done) => (done ? work() : this.#diverge(`${act} too early`)));
  }

  /** Interrupts the turn. The promise never settles, because the script could catch a rejection and go on. */
  #diverge(act: string): Promise<never> {
    const reason = `The scenario took another path when it was run again: it ${act}`;
    this.#diverged.reject(new TurnInterruptedError(reason));
    return new Promise(() => {});
  }
}

interface Result {
  seq: number;
  /** Settles when it has been read from the journal. */
  read: Promise<unknown>;
  release(): void;
}

/**
 * Lets the branches of a script that is run again go on one at a time, in the order that the
 * journal shows. Otherwise one branch could overtake another, and be given the other's results.
 */
class RerunOrder {
  readonly #past: Past;
  /** Oldest first. */
  readonly #results: Result[] = [];
  readonly #pauses: (() => void)[] = [];
  readonly #newActs: ((caughtUp: boolean) => void)[] = [];
  #releasing = false;

  constructor(past: Past) {
    this.#past = past;
  }

  /** Gives a result that was stored at `seq`, once all that came before it has been gone over. */
  async result<T>(seq: number, stored: Promise<T>): Promise<T> {
    const { promise, resolve: release } = deferred();
    const place = this.#results.findLastIndex((result) => result.seq < seq) + 1;
    this.#results.splice(place, 0, { seq, read: stored.catch(() => {}), release });
    await this.#wait(promise);
    return stored;
  }

  /** Stands in for a sleep or a gate, which ends when no result is due before it. */
  pause(): Promise<void> {
    return this.#wait(new Promise((resolve) => this.#pauses.push(resolve)));
  }

  /** False if the script has come to rest with some of its past not gone over. */
  catchUp(): Promise<boolean> {
    return this.#wait(new Promise((resolve) => this.#newActs.push(resolve)));
  }

  #wait<T>(released: Promise<T>): Promise<T> {
    if (!this.#releasing) void this.#releaseAll();
    return released;
  }

  async #releaseAll(): Promise<void> {
    this.#releasing = true;
    // Within a task, the branch that was released gets as far as it can.
    do await nextTask();
    while (await this.#releaseNext());
    this.#releasing = false;
  }

  async #releaseNext(): Promise<boolean> {
    const [result] = this.#results;
    if (result && (result.seq <= this.#past.nextSeq || this.#pauses.length === 0)) {
      this.#results.shift();
      await result.read;
      result.release();
    } else if (this.#pauses.length > 0) this.#pauses.shift()!();
    else if (this.#newActs.length > 0) this.#newActs.shift()!(this.#past.remaining === 0);
    else return false;
    return true;
  }
}
