import { z } from "zod";
import { IMPORTED_TURNS, MAX_CHAT_ID_LENGTH, type FoundChat } from "#protocol";
import { matchesAny, SessionExistsError, type SessionHeader } from "../../runtime/index.js";
import { chatSessionId, isCanonicalUuid } from "../../support/ids.js";
import { Refusal, retryUnavailable } from "../errors.js";
import type { RequestMeta } from "../hooks.js";
import { Params, parse } from "../params.js";
import type { Peer } from "../peer.js";
import { userIdOf } from "../users.js";
import { allowedVersions } from "../versions.js";
import type { Method } from "./method.js";
import { createRoot } from "./open.js";

const FindParams = Params.new.extend({
  chatId: z.string().min(1).max(MAX_CHAT_ID_LENGTH),
  create: z.boolean().optional(),
});

/** A chat id that is the id of another user's session is taken as a plain name, so nothing leaks. */
export const findChat: Method = async (context, params) => {
  const { peer } = context;
  const { runtime, options } = peer.host;
  const { chatId, create, cwd, _meta: meta } = parse(FindParams, params);
  const ownId = chatSessionId(options.agent, userIdOf(peer.auth), chatId);

  return retryUnavailable(async (): Promise<FoundChat> => {
    let root = (await readable(peer, chatId, meta)) ?? (await readable(peer, ownId, meta));
    if (!root && create) {
      await createRoot(context, { id: ownId, cwd, meta }).catch((error: unknown) => {
        // Another request got there first, or the chat has been deleted.
        if (!(error instanceof SessionExistsError)) throw error;
      });
      root = await readable(peer, ownId, meta);
      if (!root) throw Refusal.notFound;
    }
    if (!root) return {};
    const id = await lastOwnVersion(peer, root, meta);
    const { headers } = await runtime.readTree(id);
    const { stateSeq, turnCount, metadata, branches } = headers[0]!;
    if (headers.some(({ status }) => status !== "idle")) return { sessionId: id };
    const imported = !branches && metadata[IMPORTED_TURNS] === String(turnCount);
    return { sessionId: id, restsAt: stateSeq ?? 0, imported };
  });
};

/** A version that a colleague made is theirs, so the user's next message must not go there. */
async function lastOwnVersion(peer: Peer, root: SessionHeader, meta: RequestMeta): Promise<string> {
  const versions = await allowedVersions(peer, root, "resume", meta);
  const own = versions.length > 1 ? [await peer.scope(meta)] : [];
  return (versions.findLast((version) => matchesAny(version, own)) ?? root).id;
}

async function readable(
  peer: Peer,
  id: string,
  meta: RequestMeta,
): Promise<SessionHeader | undefined> {
  const root = isCanonicalUuid(id) ? await peer.host.runtime.header(id) : undefined;
  if (!root || !peer.owns(root)) return undefined;
  return (await peer.allows({ operation: "resume", root, actor: root, meta })) ? root : undefined;
}
