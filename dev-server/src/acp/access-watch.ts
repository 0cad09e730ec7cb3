import { AccessDeniedError, isAuth } from "./hooks.js";
import type { OpenSessions } from "./open-sessions.js";
import type { Peer, Transport } from "./peer.js";
import { userIdsOf, userKeyOf } from "./users.js";

const RECHECK_MS = 30_000;

/**
 * Calls `deny` when a connection's user is disconnected, is no longer signed in, or may no longer
 * read a session that is open. A hook that fails or hangs fails the connection, so that access never
 * outlasts its check. `onChecked` follows each check that passes. Returns the function that stops it.
 */
export function watchAccess(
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
