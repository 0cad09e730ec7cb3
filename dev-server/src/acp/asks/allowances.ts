/** "Always allow", as a server offers it: who may use one, and what its user is told. */
import type { SessionUpdate } from "#protocol";
import type { RememberedAnswer, SessionHeader } from "../../runtime/index.js";
import { Peer, type Host } from "../peer.js";
import { isUser } from "../users.js";
import { mayAnswer } from "./shown-asks.js";

/**
 * Asks `view` and `policy` as if the user had clicked. It needs their auth: that of their connections to this
 * worker, or else the one from `authOf`. With neither, it cannot tell.
 */
export async function vouch(
  host: Host,
  connected: Peer[],
  { user, raised, response, ...found }: RememberedAnswer,
): Promise<boolean | undefined> {
  const { redactor } = host;
  if ((await redactor.childTitle(found.actor)) === undefined) return false;
  const seen = (await redactor.see(raised))?.event;
  if (seen?.type !== "ask_raised" || seen.request.kind !== "approval" || !seen.request.remember)
    return false;
  const peers = connected.filter(({ auth }) => isUser(auth, user));
  const auth = peers.length === 0 && user !== undefined && (await host.options.authOf?.(user));
  if (auth) peers.push(new Peer(host, auth, undefined, () => {}));
  for (const peer of peers)
    if (!(await mayAnswer(peer, found)) || !(await mayAnswer(peer, found, {}, response)))
      return false;
  return peers.length > 0 || undefined;
}

/** Tells a connection when its user's allowances in one conversation differ from what it last heard. */
export class AllowanceNews {
  readonly #peer: Peer;
  #stamp = "";
  #told: string | undefined;

  constructor(peer: Peer) {
    this.#peer = peer;
  }

  /** A session that was never forked and never had one costs no read and no frame. */
  async updateFor(root: SessionHeader): Promise<SessionUpdate | undefined> {
    const { auth, extended, host } = this.#peer;
    const { versionChanges, conversationId, allowances: given } = root;
    const stamp = [versionChanges, conversationId, given && `[${idsOf(given)}]`].join("");
    if (stamp === this.#stamp || !extended || !isUser(auth, auth.submittedBy)) return undefined;
    const own = await host.runtime.allowances.of(root, auth.submittedBy);
    this.#stamp = stamp;
    if (idsOf(own) === this.#told) return undefined;
    this.#told = idsOf(own);
    const allowances = own.map(({ id, tool }) => ({ id, tool }));
    return { sessionUpdate: "_tantra_acp_allowances", allowances };
  }
}

function idsOf(allowances: { id: string }[]): string {
  return allowances.map(({ id }) => id).join();
}
