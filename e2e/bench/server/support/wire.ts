import { once } from "node:events";
import { WebSocket } from "ws";
import { type HistoryMode } from "#protocol";
import type { Work } from "./workload.js";

/** As much of an update as the benchmarks look at. */
export interface Update {
  sessionUpdate: string;
  content?: { text?: string };
  state?: string;
  stopReason?: string;
  updates?: Update[];
  earlier?: number;
  _meta?: { tantra?: { cursor?: string } };
}

export type ReplayFrom = { type: "start" } | { type: "_tantra_after"; cursor: string };

interface Pending {
  resolve: (result: Record<string, string>) => void;
  reject: (error: Error) => void;
}

export const cursorOf = (update: Update): string | undefined => update._meta?.tantra?.cursor;

/** A client that asks for what ours does and only parses, so that a server's speed is what shows. */
export class Wire {
  onUpdate: ((update: Update) => void) | undefined;
  /** Hears the notifications that are not about a session. */
  onNotification: ((params: unknown) => void) | undefined;
  /** The bytes of all the frames so far. */
  received = 0;
  readonly #socket: WebSocket;
  readonly #pending = new Map<number, Pending>();
  #waiter: { matches: (update: Update) => boolean; resolve: () => void } | undefined;
  #requests = 0;
  #chunks: string[] = [];
  #closing = false;

  private constructor(socket: WebSocket) {
    this.#socket = socket;
    socket.on("message", (data: Buffer) => {
      this.received += data.length;
      this.#receive(data.toString());
    });
    socket.on("close", (code) => {
      if (!this.#closing) throw new Error(`The server closed a socket with ${code}`);
    });
  }

  /** Without compression, which would cost the server that accepts it. */
  static async dial(url: string): Promise<Wire> {
    const socket = new WebSocket(url, { perMessageDeflate: false });
    await once(socket, "open");
    return new Wire(socket);
  }

  static async connect(url: string): Promise<Wire> {
    const wire = await Wire.dial(url);
    await wire.request("initialize", {
      protocolVersion: 2,
      info: { name: "bench", version: "1" },
      capabilities: {
        _meta: { tantra: { version: 1 }, "tantra-acp": { version: 2 } },
      },
    });
    return wire;
  }

  /** The text of the chunks since the last call. */
  takeChunks(): string[] {
    const chunks = this.#chunks;
    this.#chunks = [];
    return chunks;
  }

  request(method: string, params: object): Promise<Record<string, string>> {
    const id = ++this.#requests;
    this.#socket.send(JSON.stringify({ jsonrpc: "2.0", id, method, params }));
    return new Promise((resolve, reject) => this.#pending.set(id, { resolve, reject }));
  }

  async newSession(): Promise<string> {
    const { sessionId = "" } = await this.request("session/new", { cwd: "/" });
    return sessionId;
  }

  async resume(sessionId: string, replayFrom?: ReplayFrom, history?: HistoryMode): Promise<void> {
    const _meta = { "tantra-acp": { history } };
    await this.request("session/resume", { sessionId, cwd: "/", replayFrom, _meta });
  }

  async prompt(sessionId: string, work: Work): Promise<void> {
    const prompt = [{ type: "text", text: JSON.stringify(work) }];
    await this.request("session/prompt", { sessionId, prompt });
  }

  /** Prompts, and waits for the end of the turn. */
  async turn(sessionId: string, work: Work): Promise<void> {
    await Promise.all([this.turnEnd(), this.prompt(sessionId, work)]);
  }

  turnStart(): Promise<void> {
    return this.#until((update) => update.state === "running");
  }

  turnEnd(): Promise<void> {
    return this.#until(
      (update) => update.stopReason !== undefined && cursorOf(update) !== undefined,
    );
  }

  /** Waits until `takeChunks` would give this many. */
  chunkCount(count: number): Promise<void> {
    return this.#until(() => this.#chunks.length >= count);
  }

  async close(): Promise<void> {
    this.#closing = true;
    this.#socket.close();
    await once(this.#socket, "close");
  }

  #until(matches: (update: Update) => boolean): Promise<void> {
    return new Promise((resolve) => (this.#waiter = { matches, resolve }));
  }

  #receive(frame: string): void {
    const { id, result, error, params } = JSON.parse(frame);
    if (params?.update) return this.#note(params.update);
    if (id === undefined) return this.onNotification?.(params);
    if (error) this.#pending.get(id)?.reject(new Error(error.message));
    else this.#pending.get(id)?.resolve(result);
    this.#pending.delete(id);
  }

  #note(update: Update): void {
    if (update.sessionUpdate === "agent_message_chunk")
      this.#chunks.push(update.content?.text ?? "");
    this.onUpdate?.(update);
    if (!this.#waiter?.matches(update)) return;
    this.#waiter.resolve();
    this.#waiter = undefined;
  }
}

/** One after another, so that no listen queue overflows. */
export async function many<T>(count: number, make: (index: number) => Promise<T>): Promise<T[]> {
  const made: T[] = [];
  while (made.length < count) made.push(await make(made.length));
  return made;
}

export async function observe(url: string, sessionId: string): Promise<Wire> {
  const observer = await Wire.connect(url);
  await observer.resume(sessionId);
  return observer;
}

export async function closeAll(wires: Wire[]): Promise<void> {
  await Promise.all(wires.map((wire) => wire.close()));
}
