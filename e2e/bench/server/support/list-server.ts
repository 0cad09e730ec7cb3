// `serveAcp` for Ada, who has chats of her own, and may be shown those of some teams.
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
    /** Takes a SQLite file or a `postgres://` address, and returns the address of the socket. */
    async start(store: string) {
      const http = createServer();
      acp = await serveAcp(http, {
        agent: scenario((t) => t.say("Hello")),
        store,
        user: () => "ada",
        scope: () => ({ org: "acme" }),
        shared: () => shared,
        allowMissingOrigin: true,
      });
      await once(http.listen(0, "127.0.0.1"), "listening");
      return `ws://127.0.0.1:${(http.address() as AddressInfo).port}/acp`;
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

export type ListServer = typeof api;
