import { fail, strictEqual } from "node:assert";
import { join } from "node:path";
import { createAcpStore, type AcpState, type AcpStore } from "tantra-acp/store";
import { WebSocket } from "ws";
import { duration, figure, scratchFolder, type Row } from "../harness/index.js";
import { spawnRemote } from "./support/remote.js";
import type { UsersServer } from "./support/users-server.js";
import { many } from "./support/wire.js";

const [FEW, MANY] = [100, 1000];
/** No tab dials again until it is told to, so that all of them come at once. */
const TIMING = { reconnectBaseMs: 600_000, reconnectCapMs: 600_000, dialTimeoutMs: 600_000 };

const spawnServer = () => spawnRemote<UsersServer>("users-server.ts");

function until(store: AcpStore, isMet: (state: AcpState) => unknown): Promise<void> {
  return new Promise((resolve) => {
    const check = (state: AcpState): void => {
      if (!isMet(state)) return;
      unsubscribe();
      resolve();
    };
    const unsubscribe = store.subscribe(check);
    check(store.getState());
  });
}

/** A user with their list and one chat open. The tab is ready once it has both, and the writer. */
async function openTab(url: () => string, id: string) {
  const store = createAcpStore({
    url,
    webSocketFactory: (address) => new WebSocket(address).on("error", fail),
    scheduler: queueMicrotask,
    timing: TIMING,
  });
  store.retain();
  store.list.refresh();
  store.retain(id);
  const isReady = ({ connection, sessions, list }: AcpState): boolean => {
    const isListed = !list.loading && list.sessions.length === 1;
    return connection.status === "open" && isListed && sessions.get(id)?.writer === true;
  };
  await until(store, isReady);
  return { store, isReady };
}

export default async function (): Promise<Row[]> {
  const path = join(scratchFolder(), "sessions.db");
  let server = await spawnServer();
  let url = await server.call("start", path);
  const ids = await many(MANY, (user) => server.call("addChat", `${user}`, "white"));
  const tabs = await Promise.all(ids.map((id, user) => openTab(() => url + user, id)));

  /** The last tab's wait, after the server was killed and a new process took its place. */
  async function restartFor(count: number): Promise<number> {
    await server.stop("killed");
    server = await spawnServer();
    url = await server.call("start", path);
    for (const { store } of tabs) strictEqual(store.getState().connection.status, "connecting");
    const start = performance.now();
    const waits = tabs.slice(0, count).map(({ store, isReady }) => {
      store.retry();
      return until(store, isReady);
    });
    await Promise.all(waits);
    return performance.now() - start;
  }

  const [small, large] = [await restartFor(FEW), await restartFor(MANY)];
  for (const { store } of tabs) store.close();
  await server.stop();
  return [
    {
      work: `The last of ${figure(MANY)} tabs that reconnect at once after a restart, against ${FEW}`,
      figures: `${duration(large)} against ${duration(small)}`,
      result: large / small,
      target: { atMost: 10 },
    },
  ];
}
