import { writeFile } from "node:fs/promises";
import { test as base } from "@playwright/test";
import type { BrowserContext, Page, TestInfo, WebSocketRoute } from "@playwright/test";
import { AccessDeniedError, type AcpAuth } from "../acp/index.js";
import { CHAT_PATH } from "../chat/route.js";
import { devAccess } from "../dev/access.js";
import { Site } from "../dev/site.js";
import { CloseCode, transportOver } from "../transports/socket.js";
import { chatHandlerFor, chatsOnPort } from "./chat-routes.js";
import type { TestServer, TestServerOptions } from "./control.js";
import { beginTest, currentProbe, inFaultRun } from "./fault-run/test-probe.js";
import { recordingRoute } from "./recording/route.js";
import { InProcessServer } from "./test-server.js";

export { expect } from "@playwright/test";

/** Half of Playwright's default for a test: a page has to load before a gate can be reached. */
const GATE_TIMEOUT_MS = 15_000;

/** How long an app gets, once its test is over, to finish recovering from a planned fault. */
const RECOVERY_MS = 5000;

/** A glob, a pattern or a predicate, as `routeWebSocket` takes it. */
export type SocketUrl = string | RegExp | ((url: URL) => boolean);

/** One test's own server. */
export interface AcpFixture extends TestServer {
  /** Its WebSocket, for an app that can be told where to connect. */
  readonly url: string;
  /** Its route for `useChat`, likewise. */
  readonly chatUrl: string;
  /** The playground, connected to it. */
  readonly playgroundUrl: string;
  /**
   * As the `acpRoute` option, for one page or for a further context. Call it before `goto`.
   * Its sockets connect as `user`, if one is given.
   */
  route(target: Page | BrowserContext, url: SocketUrl, user?: string | AcpAuth): Promise<void>;
  /** As `route`, for the `chatRoute` option. */
  routeChat(target: Page | BrowserContext, url: SocketUrl, user?: string | AcpAuth): Promise<void>;
}

/** For `test.use`, or for `use` in `defineConfig<AcpTestOptions>`. */
export interface AcpTestOptions {
  acpOptions: TestServerOptions;
  /** The app's own WebSocket URL, as a glob or a pattern. Sockets to it reach the test's server. */
  acpRoute: string | RegExp | undefined;
  /** Likewise, the URL that the app's `useChat` posts to. Its resumes are routed too. */
  chatRoute: string | RegExp | undefined;
}

/**
 * Playwright's `test` with the `acp` fixture. Extend it, or combine it by `mergeTests`.
 *
 * @example
 * test.use({ acpRoute: "wss://app.example/acp" });
 * test("shows the reply", async ({ page, acp }) => {
 *   await acp.use(scenario((t) => t.say("Hello.")));
 *   await page.goto("/chat");
 * });
 */
export const test = base.extend<AcpTestOptions & { acp: AcpFixture }>({
  acpOptions: [{}, { option: true }],
  acpRoute: [undefined, { option: true }],
  chatRoute: [undefined, { option: true }],

  async acp({ acpOptions }, provide, testInfo) {
    if (inFaultRun) joinFaultRun(testInfo);
    const testServer = new InProcessServer({ gateTimeoutMs: GATE_TIMEOUT_MS, ...acpOptions });
    await testServer.ready();
    const site = await listen(testServer);
    const route: AcpFixture["route"] = async (target, url, user) => {
      for (const matcher of withAnyQuery(url))
        await target.routeWebSocket(matcher, (socket) => serveRouted(testServer, socket, user));
    };
    const routeChat: AcpFixture["routeChat"] = async (target, url, user) => {
      const handler = await chatHandlerFor(target, (sent) => testServer.answerChat(sent, user));
      for (const matcher of withResumes(url).flatMap(withAnyQuery))
        await target.route(matcher, handler);
    };
    const urls = { url: site.webSocketUrl, chatUrl: site.url + CHAT_PATH, playgroundUrl: site.url };
    await provide(Object.assign(testServer, urls, { route, routeChat }));
    const passed = testInfo.status === testInfo.expectedStatus;
    currentProbe()?.output.observe({ type: "ended", passed, error: testInfo.error?.message });
    if (!passed) await attachWireLog(testServer, testInfo);
    await testServer.close();
    await site.close();
  },

  // Here and not in `acp`, so that a test which never names `acp` cannot reach the real backend.
  async context({ context, acp, acpRoute, chatRoute }, provide, testInfo) {
    if (acpRoute !== undefined) await acp.route(context, acpRoute);
    if (chatRoute !== undefined) await acp.routeChat(context, chatRoute);
    const probe = currentProbe();
    if (probe) probe.announceOnline = () => Promise.allSettled(context.pages().map(announceOnline));
    await provide(context);
    if (testInfo.status === testInfo.expectedStatus) await probe?.completion(RECOVERY_MS);
  },
});

/** A socket with `?token=…` would otherwise miss the route, and reach the app's real backend. */
function withAnyQuery(url: SocketUrl): SocketUrl[] {
  if (typeof url === "string") return [url, `${url}?**`];
  if (!(url instanceof RegExp)) return [url];
  return [url, ({ origin, pathname }: URL) => `${origin}${pathname}`.search(url) !== -1];
}

/** `useChat` resumes a reply at `…/{id}/stream`. */
function withResumes(url: SocketUrl): SocketUrl[] {
  if (typeof url === "string") return [url, `${url}/*/stream`];
  const matchesResume = ({ origin, pathname }: URL): boolean => {
    const posted = origin + pathname.replace(/\/[^/]+\/stream$/, "");
    return url instanceof RegExp ? posted.search(url) !== -1 : url(new URL(posted));
  };
  return [url, matchesResume];
}

function joinFaultRun(testInfo: TestInfo): void {
  const { file, project, titlePath, repeatEachIndex } = testInfo;
  const place = project.name ? `${file} [${project.name}]` : file;
  const name = titlePath.slice(1).join(" > ");
  const probe = beginTest({ runner: "playwright", file: place, name }, repeatEachIndex);
  testInfo.skip(!probe, "It has no fault in this repeat");
}

function announceOnline(page: Page): Promise<boolean> {
  return page.evaluate(() => dispatchEvent(new Event("online")));
}

async function listen(testServer: InProcessServer): Promise<Site> {
  const site = await Site.listen(0, "127.0.0.1");
  const chats = chatsOnPort(testServer.fetch);
  const recordings = recordingRoute(() => testServer.runtime, {});
  site.serve(
    {
      // All that the transport would log is a staged outage, which is in the wire log.
      logger: { warn() {}, error() {} },
      // Never refused here, since `bind` has just asked, within the same task.
      connect: (socket, auth) => testServer.accept(socket, undefined, auth)!,
    },
    {
      ...devAccess({ allowMissingOrigin: true }),
      bind({ url }) {
        const auth = testServer.admit(url);
        if (!auth) throw new Error("The server is out of reach");
        if (auth === "denied") throw new AccessDeniedError();
        return auth;
      },
    },
    (request, response, next) => chats(request, response) || recordings(request, response, next),
  );
  return site;
}

function serveRouted(
  testServer: InProcessServer,
  socket: WebSocketRoute,
  user: string | AcpAuth | undefined,
): void {
  // The page may be gone by then.
  const close = (code: number): void => void socket.close({ code }).catch(() => {});
  const transport = transportOver({ send: (frame) => socket.send(frame), close });
  const connection = testServer.accept(transport, socket.url(), user);
  if (!connection) return close(CloseCode.abnormal);
  socket.onMessage((frame) => typeof frame === "string" && connection.receive(frame));
  socket.onClose((code = CloseCode.normal) => {
    connection.close();
    close(code);
  });
}

async function attachWireLog(testServer: InProcessServer, testInfo: TestInfo): Promise<void> {
  const log = await testServer.wireLog();
  if (log === "") return;
  const path = testInfo.outputPath("acp-wire.log");
  await writeFile(path, log);
  await testInfo.attach("acp-wire-log", { path, contentType: "text/plain" });
}
