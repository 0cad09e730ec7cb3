/** The two ways in which `useChat` reaches a Playwright test's server: by a route, and on its port. */
import { randomUUID } from "node:crypto";
import type { BrowserContext, Page, Route } from "@playwright/test";
import { allowOrigin, sendWebResponse, webRequestOf } from "../chat/node-route.js";
import type { ChatListener } from "../chat/node-route.js";
import { isChatPath } from "../chat/route.js";
import { devAccess } from "../dev/access.js";
import { Admission } from "../transports/admission.js";

/** Answers a request of `useChat`, and rejects if the network would have failed. */
type ChatFetch = (request: Request) => Promise<Response>;

/** Gives a stream's next text, or nothing at its end. */
type Read = (stream: number, cancel?: boolean) => Promise<string | undefined>;

/**
 * A handler for `target.route`. Playwright fulfils a request only with a whole body, and a browser
 * may not let a page be sent on to a local port. So the body is the number of a stream, which the
 * page's `fetch` then reads from here.
 */
export async function chatHandlerFor(
  target: Page | BrowserContext,
  answer: ChatFetch,
): Promise<(route: Route) => Promise<void>> {
  const name = `tantra-acp-${randomUUID()}`;
  const streams: ReadableStreamDefaultReader<string>[] = [];
  const read: Read = async (stream, cancel) => {
    if (cancel) await streams[stream]!.cancel();
    return (await streams[stream]!.read()).value;
  };
  await target.exposeFunction(name, read);
  await target.addInitScript(readStreamsBy, name);

  return async (route) => {
    const sent = route.request();
    const init = { method: sent.method(), headers: sent.headers(), body: sent.postData() };
    const response = await answer(new Request(sent.url(), init)).catch(() => undefined);
    if (!response) return route.abort();
    const { status, body } = response;
    const headers = Object.fromEntries(response.headers);
    if (status !== 200) return route.fulfill({ status, headers, body: await response.text() });
    const stream = streams.push(body!.pipeThrough(new TextDecoderStream()).getReader()) - 1;
    // A page of another origin can read this header, and few others.
    const contentType = `text/event-stream; source=${name}`;
    return route.fulfill({ headers, contentType, body: String(stream) });
  };
}

/** Runs in the page. */
function readStreamsBy(name: string): void {
  const { fetch } = globalThis;
  globalThis.fetch = async (input, init) => {
    const response = await fetch(input, init);
    if (!response.headers.get("content-type")?.endsWith(name)) return response;
    const read = Reflect.get(globalThis, name) as Read;
    const stream = Number(await response.text());
    const texts = new ReadableStream<string>({
      async pull(controller) {
        const text = await read(stream).catch(() => {
          throw new TypeError("network error");
        });
        if (text === undefined) controller.close();
        else controller.enqueue(text);
      },
      cancel: () => void read(stream, true).catch(() => {}),
    });
    const signal = init?.signal ?? (input as Partial<Request>).signal;
    return new Response(texts.pipeThrough(new TextEncoderStream(), { signal }), response);
  };
}

/** Serves `acp.chatUrl` to pages on this machine. */
export function chatsOnPort(answer: ChatFetch): ChatListener {
  const admission = new Admission(devAccess({ allowMissingOrigin: true }), console);
  return (request, response) => {
    if (!isChatPath(request.url!.split("?", 1)[0]!) || !admission.acceptsOrigin(request))
      return false;
    // A browser repeats a request that fails on a connection that it has used before.
    response.setHeader("connection", "close");
    const answered = allowOrigin(request, response) ?? answer(webRequestOf(request, response));
    Promise.resolve(answered).then(
      (reply) => sendWebResponse(reply, response),
      () => response.destroy(),
    );
    return true;
  };
}
