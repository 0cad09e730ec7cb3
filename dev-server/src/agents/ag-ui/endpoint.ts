import { HttpAgent, type AgentSubscriber, type RunAgentInput } from "@ag-ui/client";
import { keepNumbers } from "#protocol";
import { ExplainedError, type Turn } from "../../runtime/index.js";
import type { AgUiOptions } from "./options.js";

const IDLE_TIMEOUT_MS = 120_000;

export type RunInput = Pick<RunAgentInput, "threadId" | "runId" | "messages" | "state" | "resume">;

/** Posts one run, and resolves when its stream ends. It rejects with a cause that a user can read. */
export async function postRun(
  turn: Turn,
  options: AgUiOptions,
  { threadId, messages, state, ...run }: RunInput,
  subscriber: AgentSubscriber,
  abort: AbortController,
): Promise<void> {
  const {
    url,
    headers,
    forwardedProps,
    clientTools = [],
    idleTimeoutMs = IDLE_TIMEOUT_MS,
  } = options;
  const agent = new HttpAgent({
    url,
    fetch: (...request) => fetchEvents(...request, () => idle.refresh()),
    headers: typeof headers === "function" ? await headers(turn) : headers,
    threadId,
    initialMessages: messages,
    initialState: state,
  });
  const parameters = {
    ...run,
    tools: [...clientTools],
    context: Object.entries(turn.input.context ?? {}).map(([description, value]) => ({
      description,
      value: typeof value === "string" ? value : JSON.stringify(value),
    })),
    forwardedProps:
      typeof forwardedProps === "function" ? await forwardedProps(turn) : forwardedProps,
    abortController: abort,
  };

  let failure: unknown;
  const stop = (): void => abort.abort(turn.signal.reason);
  const silence = new ExplainedError(`The agent sent nothing for ${idleTimeoutMs / 1000} s`);
  const idle = setTimeout(() => abort.abort(silence), idleTimeoutMs);
  turn.signal.throwIfAborted();
  turn.signal.addEventListener("abort", stop);
  try {
    await agent.runAgent(parameters, {
      ...subscriber,
      onEvent(params) {
        idle.refresh();
        return subscriber.onEvent?.(params);
      },
      // Stopping it here keeps the client from printing it, as the Runtime will log it.
      onRunFailed({ error }) {
        failure = error;
        return { stopPropagation: true } as object;
      },
    });
  } finally {
    clearTimeout(idle);
    turn.signal.removeEventListener("abort", stop);
  }
  abort.signal.throwIfAborted();
  if (failure) throw new ExplainedError(explain(failure), { cause: failure });
}

/**
 * The client would round a long number in a state or an interrupt, and send it back as another.
 * It also drops the comments that keep a stream alive, so `onHeard` is told of every piece.
 */
async function fetchEvents(
  url: string,
  request: RequestInit,
  onHeard: () => void,
): Promise<Response> {
  // An endpoint can close an idle connection just as a run is sent on it, and no run is safe to send again.
  const headers = new Headers(request.headers);
  headers.set("connection", "close");
  const response = await fetch(url, { ...request, headers });
  const isEvents = response.headers.get("content-type")?.startsWith("text/event-stream");
  if (!response.ok || !response.body || !isEvents) return response;
  let unfinished = "";
  const keep = (lines: string): string => lines.replace(/(?<=^data:)[^\r\n]*/gm, keepNumbers);
  const byLines = new TransformStream<string, string>({
    transform(text, output) {
      onHeard();
      const end = text.lastIndexOf("\n") + 1;
      if (end > 0) output.enqueue(keep(unfinished + text.slice(0, end)));
      unfinished = end > 0 ? text.slice(end) : unfinished + text;
    },
    flush: (output) => output.enqueue(keep(unfinished)),
  });
  const text = response.body.pipeThrough(new TextDecoderStream()).pipeThrough(byLines);
  return new Response(text.pipeThrough(new TextEncoderStream()), response);
}

/** Says what kind of failure it was. The endpoint's address and its own words go only to the log. */
function explain(error: unknown): string {
  const { status, cause } = error as { status?: number; cause?: { code?: string } };
  if (status !== undefined) return `The agent answered with HTTP ${status}`;
  if (cause?.code) return `The connection to the agent failed (${cause.code})`;
  return "The agent sent something that is not AG-UI";
}
