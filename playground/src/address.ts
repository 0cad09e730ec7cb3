import { useSyncExternalStore } from "react";
import { TantraAcpError } from "tantra-acp/client";

type Param = "session" | "subagent" | "server";

const listeners = new Set<() => void>();

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  addEventListener("popstate", listener);
  return () => {
    listeners.delete(listener);
    removeEventListener("popstate", listener);
  };
}

function readParam(name: Param | "token" | "history"): string | null {
  return new URLSearchParams(location.search).get(name) || null;
}

/** State that lives in the page's URL, so that a reload or a shared link shows the same. */
export function useParam(name: Param): string | null {
  return useSyncExternalStore(subscribe, () => readParam(name));
}

export function navigate(params: Partial<Record<Param, string | null>>): void {
  const url = new URL(location.href);
  for (const [name, value] of Object.entries(params)) {
    if (value) url.searchParams.set(name, value);
    else url.searchParams.delete(name);
  }
  if (url.href === location.href) return;
  // The blank page on the way to a session is no place to go back to.
  if (params.session && !readParam("session")) history.replaceState(null, "", url);
  else history.pushState(null, "", url);
  for (const listener of listeners) listener();
}

/** The socket of the server that serves this page, under whatever path a proxy has put both. */
export function ownServer(): string {
  return new URL("acp", location.href).href.replace(/^http/, "ws");
}

/** `?history=all` opens sessions whole, for comparison or for the browser's search. */
export function historyMode(): "all" | "recent" {
  return readParam("history") === "all" ? "all" : "recent";
}

/** Takes a socket's URL, or the `http://` address that the CLI prints. */
export function parseServer(text: string): string | undefined {
  const address = text.trim().replace(/^http/i, "ws");
  if (!/^wss?:\/\//i.test(address) || !URL.canParse(address)) return undefined;
  const url = new URL(address);
  if (/^http/i.test(text.trim()) && url.pathname.endsWith("/")) url.pathname += "acp";
  url.hash = "";
  return url.href;
}

/** The page's token is for its own server, and goes to no other. */
export function withToken(server: string): string {
  const token = readParam("token");
  return token && server === ownServer() ? `${server}?${new URLSearchParams({ token })}` : server;
}

/** The address to dial. If the page's own server refuses its token, it throws, and says so. */
export async function checkedAddress(server: string): Promise<string> {
  const address = withToken(server);
  if (server !== ownServer()) return address;
  // A server that is away is for the dial to find.
  const response = await fetch(address.replace(/^ws/, "http"), { method: "HEAD" }).catch(() => {});
  if (response?.status !== 401) return address;
  const fault = readParam("token") ? "has the wrong token" : "has no token";
  const advice = "Open the link that the server printed, which ends in ?token=";
  throw new TantraAcpError("unauthorized", `This page's address ${fault}. ${advice}`);
}
