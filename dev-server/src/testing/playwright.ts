import { writeFile } from "node:fs/promises";
import { test as base } from "@playwright/test";
import type { BrowserContext, Page, TestInfo, WebSocketRoute } from "@playwright/test";
import { AccessDeniedError } from "../acp/index.js";
import { devAccess } from "../dev/access.js";
import { Site } from "../dev/site.js";
import { CloseCode } from "../transports/socket.js";
import type { TestServer, TestServerOptions } from "./control.js";
import { transportOver } from "./intercepted.js";
import { recordingRoute } from "./recording/route.js";
import { Rig } from "./test-server.js";

export { expect } from "@playwright/test";

/** Half of Playwright's default for a test: a page has to load before a gate can be reached. */
const GATE_TIMEOUT_MS = 15_000;

/** A glob, a pattern or a predicate, as `routeWebSocket` takes it. */
export type SocketUrl = string | RegExp | ((url: URL) => boolean);

/** One test's own server. */
export interface AcpFixture extends TestServer {
  /** Its WebSocket, for an app that can be told where to connect. */
  readonly url: string;
  /** The playground, connected to it. */
  readonly playgroundUrl: string;
  /** As the `acpRoute` option, for one page or for a further context. Call it before `goto`. */
  route(target: Page | BrowserContext, url: SocketUrl): Promise<void>;
}

/** For `test.use`, or for `use` in `defineConfig<AcpTestOptions>`. */
export interface AcpTestOptions {
  acpOptions: TestServerOptions;
  /** The app's own WebSocket URL, as a glob or a pattern. Sockets to it reach the test's server. */
  acpRoute: string | RegExp | undefined;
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

  async acp({ acpOptions }, provide, testInfo) {
    const rig = new Rig({ gateTimeoutMs: GATE_TIMEOUT_MS, ...acpOptions });
    await rig.ready();
    const site = await listen(rig);
    const route: AcpFixture["route"] = async (target, url) => {
      await target.routeWebSocket(url, (socket) => serveRouted(rig, socket));
    };
    await provide(Object.assign(rig, { url: site.webSocketUrl, playgroundUrl: site.url, route }));
    if (testInfo.status !== testInfo.expectedStatus) await attachWireLog(rig, testInfo);
    await rig.close();
    await site.close();
  },

  // Here and not in `acp`, so that a test which never names `acp` cannot reach the real backend.
  async context({ context, acp, acpRoute }, provide) {
    if (acpRoute !== undefined) await acp.route(context, acpRoute);
    await provide(context);
  },
});

async function listen(rig: Rig): Promise<Site> {
  const site = await Site.listen(0, "127.0.0.1");
  site.serve(
    {
      logger: console,
      // Never refused here, since `bind` has just asked, within the same task.
      connect: (socket, { principal }) => rig.accept(socket, String(principal))!,
    },
    {
      ...devAccess({ allowMissingOrigin: true }),
      bind({ url }) {
        if (!rig.admits(url)) throw new AccessDeniedError();
        return { principal: url };
      },
    },
    recordingRoute(() => rig.runtime, {}),
  );
  return site;
}

function serveRouted(rig: Rig, socket: WebSocketRoute): void {
  // The page may be gone by then.
  const close = (code: number): void => void socket.close({ code }).catch(() => {});
  const transport = transportOver({ send: (frame) => socket.send(frame), close });
  const connection = rig.accept(transport, socket.url());
  if (!connection) return close(CloseCode.abnormal);
  socket.onMessage((frame) => typeof frame === "string" && connection.receive(frame));
  socket.onClose((code = CloseCode.normal) => {
    connection.close();
    close(code);
  });
}

async function attachWireLog(rig: Rig, testInfo: TestInfo): Promise<void> {
  const log = await rig.wireLog();
  if (log === "") return;
  const path = testInfo.outputPath("acp-wire.log");
  await writeFile(path, log);
  await testInfo.attach("acp-wire-log", { path, contentType: "text/plain" });
}
