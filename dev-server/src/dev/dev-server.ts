import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { dirname } from "node:path";
import { chatListener } from "../chat/node-route.js";
import { CHAT_PATH } from "../chat/route.js";
import type { Store } from "../journal/store.js";
import type { Agent, Runtime } from "../runtime/index.js";
import { isFileStore } from "../serve/open-store.js";
import { DEFAULT_STORE, startOnStore, type StoredBackend } from "../serve/stored-backend.js";
import { createFile, makePrivateFolder } from "../support/private-files.js";
import { recordingRoute } from "../testing/recording/route.js";
import { devAccess, isLoopback, type AccessOptions } from "./access.js";
import { startBackend, type BackendOptions } from "./backend.js";
import { Site } from "./site.js";

export const DEFAULT_PORT = 4780;
export const DEFAULT_HOST = "127.0.0.1";

export interface StoredBackendOptions extends Omit<BackendOptions, "store" | "hooks"> {
  /** As `--store` takes it, or a store of your own, which stays yours to close. */
  store?: string | Store;
}

export interface DevServerOptions extends StoredBackendOptions, AccessOptions {
  /** By default 4780. 0 picks a free one. */
  port?: number;
  /** By default 127.0.0.1. One that is not loopback needs a `token`. */
  host?: string;
  /** Required of every socket, as `?token=`. With an external agent one is made, unless you give it. */
  token?: string;
}

export interface DevServer {
  /** The playground's address, with the token if there is one. */
  url: string;
  webSocketUrl: string;
  /** For the `api` of `useChat`. */
  chatUrl: string;
  runtime: Runtime;
  /** Lets running tools finish, for up to `drainMs`, and then stops. */
  close: StoredBackend["close"];
}

/**
 * Starts what `npx tantra-acp` runs: the playground, the socket at `/acp`, and `/api/chat` for `useChat`.
 *
 * @example
 * const server = await startDevServer({ port: 0, store: "memory", scenario });
 */
export async function startDevServer(options: DevServerOptions = {}): Promise<DevServer> {
  const { port = DEFAULT_PORT, host = DEFAULT_HOST, store = DEFAULT_STORE, scenario } = options;
  if (!isLoopback(host) && options.token === undefined) {
    throw new Error(`Other machines could reach ${host}, so it needs a token (--token)`);
  }
  const token = options.token ?? (scenario && runsCommands(scenario) ? tokenFor(store) : undefined);
  const access = devAccess({ ...options, token });
  const site = await Site.listen(port, host);
  const backend = await startStoredBackend(options).catch(async (error: unknown) => {
    await site.close();
    throw error;
  });
  const chats = chatListener(backend.server, access);
  const recordings = recordingRoute(() => backend.runtime, { token });
  site.serve(
    backend.server,
    access,
    (request, response, next) => chats(request, response) || recordings(request, response, next),
  );
  const query = token === undefined ? "" : `?${new URLSearchParams({ token }).toString()}`;
  return {
    url: site.url + (query && `/${query}`),
    webSocketUrl: site.webSocketUrl + query,
    chatUrl: site.url + CHAT_PATH + query,
    runtime: backend.runtime,
    async close(options) {
      await backend.runtime.drain(options);
      await Promise.all([site.close(), backend.close({ drainMs: 0 })]);
    },
  };
}

/** A backend that opens its store, and closes it again. */
export function startStoredBackend(options: StoredBackendOptions): Promise<StoredBackend> {
  return startOnStore(options.store ?? DEFAULT_STORE, (store) =>
    startBackend({ ...options, store }),
  );
}

/**
 * Whether an agent is, or can start, a coding agent. Whoever reaches one can run commands as this
 * user, so being on the same machine is not enough: other users and other local pages are too.
 */
export function runsCommands(agent: Agent): boolean {
  const family = new Set([agent]);
  for (const member of family) {
    if ("runsCommands" in member && member.runsCommands === true) return true;
    for (const child of Object.values(member.subagents ?? {})) family.add(child);
  }
  return false;
}

/** A store in a file keeps its token beside it, so that a tab which is open outlives a restart. */
function tokenFor(store: string | Store): string {
  const fresh = randomBytes(24).toString("base64url");
  if (typeof store !== "string" || !isFileStore(store)) return fresh;
  const path = `${store}.token`;
  makePrivateFolder(dirname(path));
  createFile(path, fresh);
  const token = readFileSync(path, "utf8").trim();
  if (token === "") throw new Error(`${path} is empty. Delete it to get a new token`);
  return token;
}
