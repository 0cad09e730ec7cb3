import { streamText, type TextStreamPart, type ToolSet } from "ai";
import type { Callbacks } from "./callbacks.js";
import { UnreadableFileError, withFilesLoaded } from "./files.js";
import { asRequest, type History } from "./history.js";
import { isCallback, pickOptions, type Run } from "./options.js";
import { StepRecord } from "./step-record.js";
import { reportTokens, store, type StoredMessage } from "./stored.js";
import { StreamWriter } from "./stream-writer.js";
import { foundTools, journaled, mapTools } from "./tools.js";

/** The provider did not take a request, and nothing of it was stored. */
interface NotTaken {
  error: unknown;
}

type Parts = AsyncIterator<TextStreamPart<ToolSet>>;

/** The parts that a stream has even if the provider then refuses the request. */
const PRELUDE = new Set(["start", "start-step", "raw", "ping"]);

/** Makes a run's requests, each with one call of `streamText` that takes one step. */
export class Model {
  readonly #run: Run;
  readonly #callbacks: Callbacks;

  constructor(run: Run, callbacks: Callbacks) {
    this.#run = run;
    this.#callbacks = callbacks;
  }

  /** Sends `messages`, stores the answer, and runs the tools that need no approval. */
  async request(
    history: History,
    messages: StoredMessage[],
    onTaken?: () => Promise<void>,
  ): Promise<NotTaken | undefined> {
    const run = this.#run;
    const { turn, options, signal } = run;
    const record = new StepRecord(turn);
    const writer = new StreamWriter(run, record, history.open);
    const tools = journaled(turn, foundTools(options.tools, history), record, (callId) =>
      writer.whenStored(callId),
    );

    return withFilesLoaded(run, asRequest(messages), async (loaded) => {
      const stop = new AbortController();
      const result = streamText({
        // The stream's own error parts fail the turn, and are logged there.
        onError: () => {},
        ...this.#callbacks.optionsFor(history),
        tools: options.tools && tools,
        messages: loaded,
        abortSignal: AbortSignal.any([signal, stop.signal]),
        stopWhen: () => true,
      });
      const parts = result.fullStream[Symbol.asyncIterator]();
      let next = await firstOfAnswer(parts);
      signal.throwIfAborted();
      if ("error" in next) return next;
      try {
        await onTaken?.();
        await store(turn, { type: "step" });
        for (; !next.done; next = await parts.next()) await writer.write(next.value);
      } catch (error) {
        stop.abort(error);
        throw error;
      }
      const [step] = await result.steps;
      await record.finish(step!);
      await writer.finish(step!);
      return undefined;
    }).catch((error: unknown) => {
      if (error instanceof UnreadableFileError) return { error };
      throw error;
    });
  }

  /** Whether the provider begins to answer `messages`. */
  takes(messages: StoredMessage[]): Promise<boolean> {
    return this.#trial(messages, async (parts) => !("error" in (await firstOfAnswer(parts))));
  }

  /** Whether a filter stops the answer to `messages`. Nothing if the request fails. */
  isFiltered(messages: StoredMessage[]): Promise<boolean | undefined> {
    return this.#trial(messages, async (parts) => {
      let next = await firstOfAnswer(parts);
      for (; !("error" in next) && !next.done; next = await firstOfAnswer(parts)) {
        const part = next.value;
        // Reading on would let the provider run a tool of its own.
        if (part.type.startsWith("tool-")) return false;
        if (part.type !== "finish-step") continue;
        await reportTokens(this.#run.turn, part.usage);
        return part.finishReason === "content-filter";
      }
      return undefined;
    });
  }

  /** Makes a request whose answer only `read` sees. No tool runs. */
  async #trial<T>(messages: StoredMessage[], read: (parts: Parts) => Promise<T>): Promise<T> {
    const run = this.#run;
    const { tools } = run.options;
    const stop = new AbortController();
    const verdict = await withFilesLoaded(run, messages, (loaded) => {
      const { fullStream } = streamText({
        ...pickOptions(run, (name) => !isCallback(name)),
        tools: tools && mapTools(tools, (tool) => ({ ...tool, execute: undefined })),
        messages: loaded,
        abortSignal: AbortSignal.any([run.signal, stop.signal]),
        stopWhen: () => true,
        onError: () => {},
      });
      return read(fullStream[Symbol.asyncIterator]());
    }).finally(() => stop.abort());
    run.signal.throwIfAborted();
    return verdict;
  }
}

async function firstOfAnswer(
  parts: Parts,
): Promise<IteratorResult<TextStreamPart<ToolSet>> | NotTaken> {
  try {
    let next = await parts.next();
    while (!next.done && PRELUDE.has(next.value.type)) next = await parts.next();
    return !next.done && next.value.type === "error" ? { error: next.value.error } : next;
  } catch (error) {
    return { error };
  }
}
