// `serveAcp` for users who have chats of their own, and may be shown those of some teams.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { scenario } from "tantra-acp/server";
import { serveAcp, type ServedAcp } from "tantra-acp/server/node";
import { expose } from "./remote.js";

let acp: ServedAcp;
let shared: Record<string, string>[] = [];

const api = expose(
  {
    /** Takes a SQLite file or a `postgres://` address, and returns the address of the socket, less the user's id. */
    async start(store: string) {
      const http = createServer();
      acp = await serveAcp(http, {
        agent: scenario((t) => t.say("Hello")),
        store,
        user: ({ url }) => new URL(url!, "ws://localhost").searchParams.get("user")!,
        scope: () => ({ org: "acme" }),
        shared: () => shared,
        allowMissingOrigin: true,
      });
      // Past the default backlog of 511, the kernel would have a tab wait seconds to try again.
      await once(http.listen(0, "127.0.0.1", 1024), "listening");
      return `ws://127.0.0.1:${(http.address() as AddressInfo).port}/acp?user=`;
    },
    stop: () => acp.close(),
    share: (teams: string[]) => void (shared = teams.map((team) => ({ org: "acme", team }))),
    async addChat(owner: string, team: string) {
      const metadata = { org: "acme", team, owner };
      return (await acp.runtime.create({ agent: "assistant", metadata })).id;
    },
  },
  () => acp.close(),
);

export type UsersServer = typeof api;
