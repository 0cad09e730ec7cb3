/** The HTTP route of `useChat`. Each request is a client of the server, as a browser's store would be. */
import { TantraAcpError, type TantraAcpErrorCode } from "tantra-acp/client";
import { createAcpStore } from "tantra-acp/store";
import { Chat, type ChunkStream } from "#chat";
import type { Connection } from "../acp/index.js";
import { MemorySocket } from "../transports/memory.js";
import { CloseCode, type SocketTransport } from "../transports/socket.js";
import { HttpRefusal, readChatId, readChatPost } from "./request.js";

export const CHAT_PATH = "/api/chat";

/** How long a request goes on when its client has left, so that its prompt or its answer is stored. */
const LINGER_MS = 2000;

/** A proxy cuts a response that is silent for a minute, as during a long tool. */
const KEEP_ALIVE_MS = 15_000;

const STREAM_HEADERS = {
  "content-type": "text/event-stream",
  "cache-control": "no-store, no-transform",
  "x-accel-buffering": "no",
  "x-vercel-ai-ui-message-stream": "v1",
};

const STATUSES: Partial<Record<TantraAcpErrorCode, number>> = {
  invalid_params: 400,
  unauthorized: 401,
  not_found: 404,
  command_conflict: 409,
  too_large: 413,
  model_busy: 429,
  unavailable: 503,
  closed: 503,
};

/** Connects the request's user to the server. It refuses by returning nothing. */
export type ChatConnect = (transport: SocketTransport) => Connection | undefined;

/** Whether a URL's path is the route at `path`, or a resume under it. */
export function isChatPath(pathname: string, path = CHAT_PATH): boolean {
  return pathname.startsWith(path) && /^(\/[^/]+\/stream)?$/.test(pathname.slice(path.length));
}

/**
 * Answers a POST of `useChat`, or its GET of `…/{id}/stream`. The caller has matched the path, and
 * has checked who is asking and from where.
 */
export async function answerChat(request: Request, connect: ChatConnect): Promise<Response> {
  let client: RequestClient | undefined;
  try {
    const [, resumed] = /\/([^/]+)\/stream$/.exec(new URL(request.url).pathname) ?? [];
    const allow = resumed ? "GET" : "POST";
    if (request.method !== allow)
      return new Response(`This address takes only ${allow}.`, { status: 405, headers: { allow } });
    const [chatId, post] = resumed ? [readChatId(resumed)] : await readChatPost(request);
    client = new RequestClient(chatId, connect);
    request.signal.addEventListener("abort", client.linger);
    const chunks = await (post ? client.chat.send(post) : client.chat.resume());
    if (chunks)
      return new Response(bodyOf(eventsOf(chunks, client), client), { headers: STREAM_HEADERS });
    client.close();
    return new Response(null, { status: 204, headers: { "cache-control": "no-store" } });
  } catch (error) {
    const { status, message } = client?.refusalFor(error) ?? (error as HttpRefusal);
    client?.close();
    if (!status) throw error;
    return new Response(message, { status });
  }
}

/** A store with one connection. When that ends, so does the request, and the page can resume. */
class RequestClient {
  readonly chat: Chat;
  #closed = false;
  #denied = false;
  #lingering: ReturnType<typeof setTimeout> | undefined;

  constructor(chatId: string, connect: ChatConnect) {
    const store = createAcpStore({
      url: "ws://localhost/acp",
      storage: false,
      scheduler: (publish) => queueMicrotask(publish),
      webSocketFactory: () => {
        const socket = new MemorySocket(connect);
        socket.addEventListener("close", ({ code }: { code: number }) => {
          this.#denied ||= code === CloseCode.denied;
          this.close();
        });
        return socket;
      },
    });
    this.chat = new Chat(store, chatId);
  }

  readonly linger = (): void => {
    if (!this.#closed) this.#lingering ??= setTimeout(() => this.close(), LINGER_MS);
  };

  close(): void {
    this.#closed = true;
    clearTimeout(this.#lingering);
    this.chat.close();
    this.chat.store.close();
  }

  /** Nothing for a fault of ours. */
  refusalFor(error: unknown): HttpRefusal | undefined {
    if (this.#denied) return new HttpRefusal(401, "Sign in first.");
    if (this.#closed) return new HttpRefusal(503, "The connection to the agent was lost.");
    if (!(error instanceof TantraAcpError)) return undefined;
    return new HttpRefusal(STATUSES[error.code] ?? 500, error.reason ?? error.message);
  }
}

/** A reply that is cut short ends with an error, because `useChat` takes a silent end for a whole answer. */
async function* eventsOf(chunks: ChunkStream, client: RequestClient): AsyncGenerator<string, void> {
  try {
    for await (const chunk of chunks) yield JSON.stringify(chunk);
  } catch (error) {
    const errorText = client.refusalFor(error)?.message ?? "The reply could not be sent.";
    yield JSON.stringify({ type: "error", errorText });
  } finally {
    client.close();
  }
  yield "[DONE]";
}

/** Text that comes while the reader is behind is merged into the next chunk. */
function bodyOf(
  events: AsyncGenerator<string, void>,
  client: RequestClient,
): ReadableStream<Uint8Array> {
  const encoder = new TextEncoder();
  let keepAlive: ReturnType<typeof setInterval> | undefined;
  return new ReadableStream({
    async pull(controller) {
      keepAlive = setInterval(() => controller.enqueue(encoder.encode(":\n\n")), KEEP_ALIVE_MS);
      const { done, value } = await events.next().finally(() => clearInterval(keepAlive));
      if (done) controller.close();
      else controller.enqueue(encoder.encode(`data: ${value}\n\n`));
    },
    cancel() {
      clearInterval(keepAlive);
      client.linger();
      void (async () => {
        while (!(await events.next()).done);
      })();
    },
  });
}
