import type { UIMessageChunk } from "ai";
import { readChatPost } from "../chat/request.js";
import { answerChat, type ChatConnect } from "../chat/route.js";
import { CloseCode } from "../transports/socket.js";
import type { FaultPoint } from "./fault-run/protocol.js";
import type { TestProbe } from "./fault-run/test-probe.js";
import { realSleep } from "./real-clock.js";

/** A stream that breaks drops what its reader has not taken yet, so the page gets this long to read. */
const READING_MS = 50;

const WORD = /\s*\S+\s*|\s+/g;

/**
 * Sits between one request of `useChat` and the route, logs what passes, and breaks it on demand.
 * The route's own socket stands for the request's connection: when a test drops that, this is cut.
 */
export class ChatProxy {
  readonly #connect: ChatConnect;
  readonly #log: (line: string) => void;
  readonly #probe: TestProbe | undefined;
  #cut: FaultPoint["http"];

  constructor(connect: ChatConnect, log: (line: string) => void, probe: TestProbe | undefined) {
    this.#probe = probe;
    this.#connect = connect;
    this.#log = log;
  }

  /** Rejects as `fetch` does. */
  async answer(request: Request): Promise<Response> {
    const { pathname } = new URL(request.url);
    this.#log(`--> ${request.method} ${pathname} ${await request.clone().text()}`.trimEnd());
    const [atRequest, atResponse] = await this.#pointsOf(request);
    if (this.#strikes(atRequest)) throw new TypeError("Failed to fetch");
    const response = await answerChat(request, this.#watched);
    if (this.#cut || this.#strikes(atResponse)) {
      void response.body?.cancel();
      throw new TypeError("Failed to fetch");
    }
    if (response.status === 200) return new Response(this.#relay(response.body!), response);
    this.#log(`<-- ${response.status} ${await response.clone().text()}`.trimEnd());
    return response;
  }

  async #pointsOf(request: Request): Promise<[FaultPoint[], FaultPoint[]]> {
    const probe = this.#probe;
    if (!probe) return [[], []];
    probe.requestArrived();
    if (request.method === "GET") return probe.chatPoints.atRequest(undefined);
    return readChatPost(request.clone()).then(
      ([, post]) => probe.chatPoints.atRequest(post),
      // The route will refuse it.
      () => [[], []],
    );
  }

  readonly #watched: ChatConnect = (socket) => {
    let isOver = false;
    const close = (code: number): void => {
      // The route itself tells a user who has been signed out.
      if (!isOver && code !== CloseCode.denied) {
        this.#cut ??= code === CloseCode.normal ? "closed" : "broken";
        this.#log(this.#cut);
      }
      isOver = true;
      socket.close(code);
    };
    const connection = this.#connect({ ...socket, close });
    if (!connection) {
      close(CloseCode.abnormal);
      return undefined;
    }
    return {
      ...connection,
      close() {
        isOver = true;
        connection.close();
      },
    };
  };

  #relay(body: ReadableStream<Uint8Array>): ReadableStream<Uint8Array> {
    const reader = body.getReader();
    const [decoder, encoder] = [new TextDecoder(), new TextEncoder()];
    return new ReadableStream({
      pull: async (controller) => {
        // The route writes one event at a time.
        const { done, value } = await reader.read();
        if (!done && !this.#cut) {
          for (const event of this.#passing(decoder.decode(value))) {
            this.#log(`<-- ${event.trimEnd()}`);
            controller.enqueue(encoder.encode(event));
          }
        }
        if (!done && !this.#cut) return;
        void reader.cancel();
        if (this.#cut !== "broken") return controller.close();
        await realSleep(READING_MS);
        controller.error(new TypeError("network error"));
      },
      cancel: () => reader.cancel(),
    });
  }

  /** As much of an event as comes before the planned fault. */
  *#passing(event: string): Generator<string> {
    if (!this.#probe || !event.startsWith("data: {")) return yield event;
    const whole = JSON.parse(event.slice("data: ".length)) as UIMessageChunk;
    const chunks =
      whole.type === "text-delta"
        ? whole.delta.match(WORD)!.map((delta) => ({ ...whole, delta }))
        : [whole];
    for (const chunk of chunks) {
      if (this.#strikes(this.#probe.chatPoints.atChunk(chunk))) return;
      yield `data: ${JSON.stringify(chunk)}\n\n`;
    }
  }

  #strikes(points: FaultPoint[]): boolean {
    const fault = this.#probe?.pass(points);
    if (!fault) return false;
    this.#log(`FAULT: ${fault.title}`);
    this.#cut = fault.http;
    return true;
  }
}
