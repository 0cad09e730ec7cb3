import {
  act,
  configure,
  getConfig,
  render,
  type RenderOptions,
  type RenderResult,
} from "@testing-library/react";
import { Fragment, useEffect, type ReactElement, type ReactNode } from "react";
import { AcpProvider, createAcpStore, type AcpStore, type AcpStoreOptions } from "tantra-acp/react";
import { MemorySocket } from "../transports/memory.js";
import type { TestServer, TestServerOptions } from "./control.js";
import { currentProbe, inFaultRun } from "./fault-run/test-probe.js";
import { idSeries } from "./seeded.js";
import { InProcessServer, inProcessServerOf } from "./test-server.js";

/** A redial comes well within the second that `findBy` waits. */
const QUICK_REDIALS = { reconnectBaseMs: 20, reconnectCapMs: 500, reconnectStableMs: 0 };

/** How long a wait for the page may be drawn out by the recovery from a planned fault. */
const RECOVERY_MS = 1000;

// Playwright waits for a button to be enabled before it clicks, and Testing Library does not. So
// under `tantra-acp faults` its waits also last until the app is back, as a person's would.
if (inFaultRun) {
  const before = { ...getConfig() };
  configure({
    asyncWrapper: (wait) =>
      before.asyncWrapper(async () => {
        const found: unknown = await wait();
        await currentProbe()?.recovery(RECOVERY_MS);
        return found;
      }),
  });
}

export interface RenderWithAcpOptions extends TestServerOptions, Omit<RenderOptions, "queries"> {
  /** A server of your own, to seed before rendering or to share between tabs. You close it. */
  acp?: TestServer;
  /** By default the store keeps nothing in `sessionStorage`, and redials at once. */
  storeOptions?: Partial<Omit<AcpStoreOptions, "webSocketFactory" | "scheduler">>;
}

export interface RenderWithAcpResult extends RenderResult {
  acp: TestServer;
  store: AcpStore;
}

/** How many stores each server has had, so that two tabs never share a seeded id. */
const tabs = new WeakMap<InProcessServer, number>();

/**
 * Renders `ui` in an `AcpProvider` whose store talks to the real server in memory.
 * Unmounting closes both.
 *
 * @example
 * const { acp } = renderWithAcp(<AgentChat />, { scenario });
 * await userEvent.type(screen.getByRole("textbox", { name: "Message" }), "ship it{Enter}");
 * await acp.reached("built");
 */
export function renderWithAcp(
  ui: ReactNode,
  options: RenderWithAcpOptions = {},
): RenderWithAcpResult {
  const { acp: given, wrapper: Inner = Fragment } = options;
  if (given && options.scenario)
    throw new TypeError("With a server of your own, give it the scenario: acp.use(scenario)");
  const acp = given ? inProcessServerOf(given) : new InProcessServer(options);
  acp.waiting = outsideAct;
  const store = storeOn(acp, options);
  let mounted = false;

  function closeIfGone(): void {
    if (mounted) return;
    store.close();
    if (!given) void acp.close();
  }

  function Provider({ children }: { children: ReactNode }): ReactElement {
    useEffect(() => {
      mounted = true;
      return () => {
        mounted = false;
        // StrictMode mounts again before this runs.
        queueMicrotask(closeIfGone);
      };
    }, []);
    return (
      <AcpProvider store={store}>
        <Inner>{children}</Inner>
      </AcpProvider>
    );
  }

  const renderOptions: Omit<RenderOptions, "queries"> = { ...options, wrapper: Provider };
  return { ...render(ui, renderOptions), acp, store };
}

function storeOn(
  acp: InProcessServer,
  { storeOptions: options = {}, acp: shared, user: given }: RenderWithAcpOptions,
): AcpStore {
  // A server that was made for this tab has the user already, and `signIn` can change it.
  const user = shared && given;
  const { url = "ws://test/acp", timing } = options;
  const tab = (tabs.get(acp) ?? 0) + 1;
  tabs.set(acp, tab);
  return createAcpStore({
    storage: false,
    storageKey: "test",
    ...(acp.seedValue !== undefined && { newCommandId: idSeries(acp.seedValue, "tab", tab) }),
    ...options,
    url: () => acp.ready().then(() => (typeof url === "function" ? url() : url)),
    timing: { ...QUICK_REDIALS, ...timing },
    webSocketFactory: (address) => new MemorySocket((socket) => acp.accept(socket, address, user)),
    // A microtask, so that the page also follows the server under a fake clock.
    scheduler: (publish) => queueMicrotask(() => act(publish)),
  });
}

/** As during `findBy`: while the test waits, components may update by their own timers. */
async function outsideAct<T>(work: Promise<T>): Promise<T> {
  const scope = globalThis as { IS_REACT_ACT_ENVIRONMENT?: boolean };
  const before = scope.IS_REACT_ACT_ENVIRONMENT;
  scope.IS_REACT_ACT_ENVIRONMENT = false;
  try {
    return await work;
  } finally {
    scope.IS_REACT_ACT_ENVIRONMENT ||= before;
  }
}
