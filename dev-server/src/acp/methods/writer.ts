import { WriterRequiredError, type Writer } from "../../runtime/index.js";
import { Refusal, retryUnavailable } from "../errors.js";
import type { RequestMeta } from "../hooks.js";
import { Params, parse } from "../params.js";
import type { Peer } from "../peer.js";
import type { OpenRoot } from "../stream/open-root.js";
import type { Method, RequestContext } from "./method.js";

export const claimWriter: Method = async (context, params) => {
  await claimOnRequest(context, params, "claimWriter");
  return {};
};

export const tryClaimWriter: Method = async (context, params) => ({
  writer: await claimOnRequest(context, params, "tryClaimWriter"),
});

function claimOnRequest(
  { peer, sessions, exchange }: RequestContext,
  params: unknown,
  how: "claimWriter" | "tryClaimWriter",
): Promise<boolean> {
  const { runtime } = peer.host;
  const { sessionId, _meta: meta } = parse(Params.session, params);
  return sessions.inOrder(sessionId, exchange.signal, async () => {
    const { role } = sessions.require(sessionId);
    // Word of another worker's claim may not have reached us yet.
    if (role.writer) role.observe((await runtime.readTree(sessionId)).tree);
    if (!role.writer) {
      await peer.authorize("claim_writer", sessionId, meta);
      exchange.commit();
      const writer = await runtime[how](sessionId, { clientId: peer.clientId });
      if (!writer) return false;
      role.take(writer);
    }
    exchange.afterResponse(() => role.announce());
    return true;
  });
}

/** The connection's writer. A plain client claims it by using it; a profile client never does. */
export async function writerFor(
  peer: Peer,
  { id, role }: OpenRoot,
  meta: RequestMeta,
): Promise<Writer> {
  if (role.writer) return role.writer;
  if (peer.profile || role.takeFencedMark()) throw Refusal.writerRequired;
  await retryUnavailable(() => peer.authorize("claim_writer", id, meta));
  const writer = await retryUnavailable(() => peer.host.runtime.claimWriter(id));
  role.take(writer);
  role.announce();
  return writer;
}

/** Commits a command, and notices if the writer turns out to have been fenced. */
export async function asWriter<T>(
  { role }: OpenRoot,
  writer: Writer,
  command: () => Promise<T>,
): Promise<T> {
  try {
    return await role.keptFor(() => retryUnavailable(command));
  } catch (error) {
    if (error instanceof WriterRequiredError) {
      role.lose(writer, "replaced");
      // A plain client learns that it was replaced from one error, and this is that error.
      role.takeFencedMark();
    }
    throw error;
  }
}
