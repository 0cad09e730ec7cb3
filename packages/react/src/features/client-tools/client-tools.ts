import {
  FINISH_CLIENT_TOOL,
  listOf,
  MAX_FRAME_BYTES,
  newCommandId,
  START_CLIENT_TOOL,
} from "#protocol";
import type { ClientToolCall, SessionUpdate } from "#protocol";
import type { TantraAcpError } from "tantra-acp/client";
import type { Conversation, Peer, SessionPart } from "#engine";
import type { Core, Plugin } from "../../store/feature.js";

export interface ClientToolContext {
  sessionId: string;
  toolCallId: string;
  /** Aborts if the turn is stopped, or the server gives the call up. */
  signal: AbortSignal;
}

/** What it returns is the call's result, and what it throws fails the call. */
export type ClientToolHandler<Input = unknown> = (
  input: Input,
  context: ClientToolContext,
) => unknown;

type RunResult = { result: unknown } | { error: string };

/** The handler runs only after the server has stored that this run, and no other, has the call. */
type RunStage =
  | { name: "claiming"; handler: ClientToolHandler }
  | { name: "running" }
  | { name: "ended"; ending: RunResult };

interface Run {
  readonly id: string;
  readonly abort: AbortController;
  stage: RunStage;
  /** The resume after which the server was told of this stage. Each new socket must tell it again. */
  toldAfter?: number;
}

/** Leaves room in the frame for the request around a result. */
const MAX_RESULT_BYTES = MAX_FRAME_BYTES - 1024;

export interface ClientTools extends Plugin {
  /** Runs a tool's calls until the result is called. The last handler for a name wins. */
  handle(name: string, handler: ClientToolHandler): () => void;
}

/** Runs the agent's calls of tools that live in this page. */
export function clientTools(core: Core): ClientTools {
  const tools = new Set<{ name: string; handler: ClientToolHandler }>();
  class Part extends Calls {
    protected handlerOf(name: string): ClientToolHandler | undefined {
      return [...tools].findLast((tool) => tool.name === name)?.handler;
    }
  }
  return {
    Part,
    get mustFinish() {
      return core.engine.sessions.all().some((session) => session.part(Part).keepsOpen.length > 0);
    },
    handle(name, handler) {
      const tool = { name, handler };
      tools.add(tool);
      for (const session of core.engine.sessions.all()) session.changed();
      return () => void tools.delete(tool);
    },
  };
}

/** The calls of one tree that wait for a browser, and this tab's runs of them. */
abstract class Calls implements SessionPart {
  readonly #root: Conversation;
  readonly #runs = new Map<string, Run>();
  /** The server's last list. There is none from a resume until its snapshot. */
  #calls: ClientToolCall[] | undefined;

  constructor(root: Conversation) {
    this.#root = root;
    // The first handler may be mounted after the session has opened.
    if (root.isLive) for (const { update } of root.feed.asides) this.hear(update);
  }

  protected abstract handlerOf(name: string): ClientToolHandler | undefined;

  /** A handler may navigate away from the chat, and its result must still be sent. */
  get keepsOpen(): string[] {
    return this.#runs.size > 0 ? [this.#root.id] : [];
  }

  hear(update: SessionUpdate): void {
    if (update.sessionUpdate !== "_tantra_acp_client_calls") return;
    const calls = (this.#calls = listOf(update.calls));
    for (const id of this.#runs.keys()) {
      if (!calls.some(({ toolCallId }) => toolCallId === id)) this.#forget(id);
    }
  }

  resumed(): void {
    this.#calls = undefined;
  }

  reset(): void {
    if (this.#root.subscription) return;
    this.#calls = undefined;
    for (const id of this.#runs.keys()) this.#forget(id);
  }

  advance(): void {
    const { isLive, isWriter, resumes, host } = this.#root;
    if (!isLive) return;
    const peer = host.engine.openPeer!;
    for (const call of this.#calls ?? []) {
      const handler = isWriter && !call.started && this.handlerOf(call.name);
      if (handler && !this.#runs.has(call.toolCallId)) {
        const stage = { name: "claiming", handler } as const;
        this.#runs.set(call.toolCallId, {
          id: newCommandId(),
          abort: new AbortController(),
          stage,
        });
      }
      const run = this.#runs.get(call.toolCallId);
      if (!run || run.toldAfter === resumes) continue;
      run.toldAfter = resumes;
      this.#tell(peer, call, run).catch((error: TantraAcpError) => this.#refused(call, run, error));
    }
  }

  async #tell(peer: Peer, call: ClientToolCall, run: Run): Promise<void> {
    const { toolCallId } = call;
    const params = { sessionId: this.#root.id, toolCallId, runId: run.id };
    if (run.stage.name === "ended") {
      await peer.call(FINISH_CLIENT_TOOL, { ...params, ...run.stage.ending });
      return;
    }
    const { started } = (await peer.call(START_CLIENT_TOOL, params)) as { started: boolean };
    if (!started) return run.abort.abort();
    if (run.stage.name === "claiming" && !run.abort.signal.aborted)
      void this.#run(call, run, run.stage.handler);
  }

  async #run(call: ClientToolCall, run: Run, handler: ClientToolHandler): Promise<void> {
    run.stage = { name: "running" };
    const { sessionId, toolCallId, input } = call;
    const ending = await endingOf(() =>
      handler(input, { sessionId, toolCallId, signal: run.abort.signal }),
    );
    run.stage = { name: "ended", ending };
    run.toldAfter = undefined;
    this.#root.changed();
  }

  #refused({ toolCallId }: ClientToolCall, run: Run, error: TantraAcpError): void {
    const root = this.#root;
    if (error.code === "closed") return;
    if (error.code !== "unavailable" && error.code !== "writer_required")
      return root.showFailure(error);
    setTimeout(() => {
      // A claim that was turned down for want of the writer did not land, so another may be made.
      if (error.code === "writer_required" && run.stage.name === "claiming")
        this.#forget(toolCallId);
      run.toldAfter = undefined;
      root.changed();
    }, root.host.timing.settleMs);
  }

  #forget(toolCallId: string): void {
    const run = this.#runs.get(toolCallId);
    if (run?.stage.name !== "ended") run?.abort.abort();
    this.#runs.delete(toolCallId);
  }
}

async function endingOf(handle: () => unknown): Promise<RunResult> {
  try {
    return { result: sendable(await handle()) };
  } catch (error) {
    return { error: error instanceof Error ? error.message : String(error) };
  }
}

/** It never throws: the tool has run, and a call that is reported as failed gets made again. */
function sendable(result: unknown): unknown {
  let why = `it is larger than ${MAX_RESULT_BYTES} bytes`;
  try {
    const json =
      JSON.stringify(result, (_key, value) => (typeof value === "bigint" ? `${value}` : value)) ??
      "null";
    if (new TextEncoder().encode(json).length <= MAX_RESULT_BYTES) return JSON.parse(json);
  } catch {
    why = "it cannot be written as JSON";
  }
  return `The tool succeeded, but its result was not kept: ${why}.`;
}
