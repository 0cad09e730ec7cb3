import type { AcpServer } from "../acp/index.js";
import type { Store } from "../journal/store.js";
import type { Runtime } from "../runtime/index.js";
import { AcpWebSocket, type AcpWebSocketOptions } from "../transports/websocket.js";
import { openStore } from "./open-store.js";

export const DEFAULT_STORE = ".tantra-acp/sessions.db";

interface Parts<Principal> {
  runtime: Runtime;
  server: AcpServer<Principal>;
}

export interface StoredBackend<Principal = unknown> extends Parts<Principal> {
  /** A WebSocket endpoint for the server, which `close` also closes. */
  endpoint(access: AcpWebSocketOptions<Principal>): AcpWebSocket<Principal>;
  close(...how: Parameters<Runtime["close"]>): Promise<void>;
}

/**
 * Opens a store, has `start` put a Runtime and a server on it, and knows the order in which they
 * close. A store that is passed in open stays its owner's to close.
 */
export async function startOnStore<Principal>(
  given: string | Store,
  start: (store: Store) => Promise<Parts<Principal>>,
): Promise<StoredBackend<Principal>> {
  const store = typeof given === "string" ? await openStore(given) : given;
  const closeStore = async (): Promise<void> => (store === given ? undefined : store.close());
  const { runtime, server } = await start(store).catch(async (error: unknown) => {
    await closeStore();
    throw error;
  });
  const endpoints: AcpWebSocket<Principal>[] = [];
  let closing: Promise<void> | undefined;

  async function close(...how: Parameters<Runtime["close"]>): Promise<void> {
    // The sockets stay open for this, so that users see their tools finish.
    await runtime.drain(...how);
    await Promise.all([
      ...endpoints.map((endpoint) => endpoint.close()),
      runtime.close({ drainMs: 0 }).finally(closeStore),
    ]);
  }

  return {
    runtime,
    server,
    endpoint(access) {
      endpoints.push(new AcpWebSocket(server, access));
      return endpoints.at(-1)!;
    },
    close: (...how) => (closing ??= close(...how)),
  };
}
