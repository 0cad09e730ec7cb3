import type { AskAnswer } from "tantra-acp/client";
import { AGENT_NAME } from "../dev/backend.js";
import { contentOf, declining, responseTo } from "../runtime/index.js";
import type { AskRequest, AskResponse, Runtime, Turn, Writer } from "../runtime/index.js";
import { messageOf } from "../support/logger.js";
import { deferred, unlessAborted } from "../support/timing.js";
import type { SeedOptions, SeedPrompt } from "./control.js";
import { describeAsk, pendingAsk, quote } from "./diagnosis.js";
import { idSeries } from "./seeded.js";

/** Whose session is seeded. */
export interface SeedOwner {
  scope: Record<string, string>;
  submittedBy: string | undefined;
}

/** Plays the user of one session, with no client: sends the prompts and answers the asks. */
export class Seeding {
  rootId: string | undefined;
  readonly #runtime: Runtime;
  readonly #options: SeedOptions;
  readonly #owner: SeedOwner;
  readonly #answers: (AskAnswer | null)[];
  #changed = deferred();
  #atLastPrompt = false;
  #held = false;

  constructor(runtime: Runtime, options: SeedOptions, owner: SeedOwner) {
    this.#owner = owner;
    this.#runtime = runtime;
    this.#options = options;
    this.#answers = [...(options.answers ?? [])];
  }

  /** Whether a turn that has come to this gate goes straight on. */
  letsThrough(gate: string, turn: Turn): boolean {
    if (turn.session.rootId !== this.rootId) return false;
    if (!this.#atLastPrompt || gate !== this.#options.holdAt) return true;
    this.#held = true;
    this.#changed.resolve();
    return false;
  }

  async run(signal: AbortSignal): Promise<string> {
    const runtime = this.#runtime;
    const { title, prompts = [], holdAt } = this.#options;
    const { scope, submittedBy } = this.#owner;
    const { id } = await runtime.create({
      agent: AGENT_NAME,
      title,
      metadata: { ...scope, acp_cwd: "/" },
    });
    this.rootId = id;
    const newId = idSeries(id);
    const wake = (): void => this.#changed.resolve();
    const writer = await runtime.claimWriter(id);
    const unwatch = runtime.watchTree(id, { onChange: wake, onError: wake });
    try {
      for (const [index, prompt] of prompts.entries()) {
        this.#atLastPrompt = index === prompts.length - 1;
        const {
          text,
          files = [],
          context,
        }: SeedPrompt = typeof prompt === "string" ? { text: prompt } : prompt;
        const links = await Promise.all(files.map((file) => runtime.files.write(id, file)));
        const content = links.length > 0 ? contentOf(text, links) : undefined;
        await runtime.prompt(writer, { commandId: newId(), text, content, context, submittedBy });
        while (await this.#advance(writer, newId)) {
          await unlessAborted(this.#changed.promise, signal);
          this.#changed = deferred();
        }
      }
    } finally {
      unwatch();
      await unlessAborted(runtime.releaseWriter(writer), signal);
    }
    if (holdAt !== undefined && !this.#held)
      throw new Error(`the last prompt did not reach gate ${quote(holdAt)}`);
    if (this.#answers.length > 0)
      throw new Error(`no ask was left for the answers ${JSON.stringify(this.#answers)}`);
    return id;
  }

  /** Answers what it can. False once there is nothing more to wait for. */
  async #advance(writer: Writer, newId: () => string): Promise<boolean> {
    if (this.#held) return false;
    const { headers } = await this.#runtime.readTree(writer.rootId);
    const [asker] = headers
      .flatMap((session) => session.pendingAsks.map(({ revision }) => ({ session, revision })))
      .toSorted((a, b) => a.revision - b.revision);
    const ask = asker && (await pendingAsk(this.#runtime, asker.session));
    if (!ask) return headers.some(({ status }) => status !== "idle");

    const answer = this.#answers.shift();
    if (answer === undefined && this.#atLastPrompt) return false;
    if (answer === undefined) throw new Error(`no answer is left for ${describeAsk(ask.request)}`);
    const command = {
      commandId: newId(),
      sessionId: asker.session.id,
      askId: ask.askId,
      submittedBy: this.#owner.submittedBy,
      response: responseFor(ask.request, answer),
    };
    if (await this.#runtime.answer(writer, command)) return true;
    throw new Error(`${describeAsk(ask.request)} did not take ${JSON.stringify(answer)}`);
  }
}

function responseFor(request: AskRequest, answer: AskAnswer | null): AskResponse {
  try {
    return answer === null ? declining(request) : responseTo(request, answer);
  } catch (cause) {
    const what = `${JSON.stringify(answer)} is no answer to ${describeAsk(request)}`;
    throw new Error(`${what}. ${messageOf(cause).replace(/\.$/, "")}`, { cause });
  }
}
