import type { RpcError } from "#rpc";
import { RuntimeClosedError } from "../runtime/index.js";
import { InboxWatch } from "./asks/inbox-watch.js";
import { Dispatcher } from "./dispatcher.js";
import { Refusal, refusalFor, withReason, withSessionId } from "./errors.js";
import { AccessDeniedError, isAuth, type AcpAuth } from "./hooks.js";
import { ListWatch } from "./list/list-watch.js";
import { METHODS } from "./methods/index.js";
import { OpenSessions } from "./open-sessions.js";
import { Peer, type Host, type Transport } from "./peer.js";
import { userIdOf, userIdsOf, userKeyOf } from "./users.js";

const RECHECK_MS = 30_000;

/** A transport's side of one client's connection. */
export interface Connection {
  /** Handles one frame. It resolves when that is done, and never rejects. */
  receive(frame: string): Promise<void>;
  /** The client has gone. Work that was accepted goes on. */
  close(): void;
}

export function openConnection(
  host: Host,
  transport: Transport,
  auth: AcpAuth,
  onClose: () => void,
): Connection & { peer: Peer; deny(): void } {
  const { logger } = host.runtime;
  const peer = new Peer(host, auth, transport, fail);
  const sessions = new OpenSessions(peer);
  const list = new ListWatch(peer);
  const inbox = new InboxWatch(peer);
  const unwatchAccess = watchAccess(peer, sessions, transport, deny, () => {
    sessions.recheck();
    inbox.recheck();
    list.recheck().catch(fail);
  });
  const dispatcher = new Dispatcher(
    {
      async request(name, params, exchange) {
        if (name !== "initialize") peer.use();
        const method = METHODS[peer.dialect].get(name);
        if (!method) throw Refusal.methodNotFound;
        return method({ peer, sessions, list, inbox, exchange }, params);
      },
      response: (response) => peer.calls.settle(response),
      send: (frame) => peer.send([frame]),
      explain,
    },
    (budget) => host.budgets[budget].open(userIdOf(auth)),
  );

  function explain(error: unknown, params: unknown): RpcError {
    const refusal = refusalFor(error);
    if (!refusal) logger.error("A request failed:", error);
    const fixed = refusal ?? Refusal.internal;
    if (!peer.profile) return withSessionId(fixed, params);
    return peer.extended ? withReason(fixed, error) : fixed;
  }

  function close(): void {
    if (!peer.connected) return;
    peer.disconnect();
    unwatchAccess();
    dispatcher.cancelAll();
    sessions.closeAll();
    list.close();
    inbox.close();
    onClose();
  }

  function fail(error: unknown): void {
    if (!peer.connected) return;
    if (!(error instanceof RuntimeClosedError)) logger.error("A session stream failed:", error);
    close();
    transport.abort();
  }

  function deny(): void {
    if (!peer.connected) return;
    close();
    transport.abort("denied");
  }

  return {
    peer,
    deny,
    receive: async (frame) => {
      if (peer.connected) await dispatcher.receive(frame).catch(fail);
    },
    close,
  };
}

/**
 * Calls `deny` when a connection's user is disconnected, is no longer signed in, or may no longer
 * read a session that is open. A hook that fails or hangs fails the connection, so that access never
 * outlasts its check. `onChecked` follows each check that passes. Returns the function that stops it.
 */
function watchAccess(
  peer: Peer,
  sessions: OpenSessions,
  transport: Transport,
  deny: () => void,
  onChecked: () => void,
): () => void {
  const { runtime, options } = peer.host;
  const { recheckMs = RECHECK_MS } = options;
  const userKey = userKeyOf(peer.auth);
  let checking = false;
  let timer: ReturnType<typeof setTimeout>;

  async function check(): Promise<void> {
    if (transport.authenticate) {
      const auth = await transport.authenticate();
      if (!isAuth(auth) || userKeyOf(auth) !== userKey) throw new AccessDeniedError();
      // The same user may have other roles by now.
      peer.auth = auth;
    }
    for (const opened of sessions.all()) await peer.require({ operation: "resume", ...opened });
    onChecked();
  }

  // Each timer sets the next, and a check that is still under way by then has hung.
  function checkLater(): void {
    timer = setTimeout(() => {
      if (checking) return peer.fail(new Error(`bind or policy took over ${recheckMs} ms`));
      checking = true;
      checkLater();
      check().then(
        () => (checking = false),
        (error: unknown) => (error instanceof AccessDeniedError ? deny() : peer.fail(error)),
      );
    }, recheckMs);
    // An idle client alone should not keep a Node process alive. A browser's timer has no such method.
    timer.unref?.();
  }

  checkLater();
  const watches = [...new Set(userKey ? userIdsOf(peer.auth) : [])].map((userId) =>
    runtime.watchDisconnections(userId, { onDisconnection: deny, onError: peer.fail }),
  );
  return () => {
    clearTimeout(timer);
    for (const unwatch of watches) unwatch();
  };
}
