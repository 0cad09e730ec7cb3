import type { ListedStatus, ListRow } from "#protocol";
import { isUnread, listedStatusOf, matchesAny, NO_ACTIVITY } from "../../runtime/index.js";
import { SessionNotFoundError, type Listing, type ListPlace } from "../../runtime/index.js";
import { fingerprint } from "../../support/ids.js";
import { mayAnswer, showAsk } from "../asks/shown-asks.js";
import { Refusal } from "../errors.js";
import { AccessDeniedError, type AcpAuth, type Filter, type RequestMeta } from "../hooks.js";
import type { Peer } from "../peer.js";
import { wouldAllow } from "../rights.js";
import { userIdOf } from "../users.js";

const ORDER = /^([\dTZ:.+-]{1,30}) (\d{15})$/;

export function orderOf({ activeAt, position }: ListPlace): string {
  return `${activeAt} ${String(position).padStart(15, "0")}`;
}

export function placeAt(cursor: string): ListPlace {
  const [, activeAt, position] = ORDER.exec(cursor) ?? [];
  if (activeAt === undefined) throw Refusal.invalidCursor;
  return { activeAt, position: Number(position) };
}

/** The key of a user's unread marks. A numeric principal stays a number, as in the stored marks. */
export function readerOf(auth: AcpAuth): string {
  const { submittedBy, principal } = auth;
  const isNumber = submittedBy === undefined && typeof principal === "number";
  return fingerprint(isNumber ? principal : (userIdOf(auth) ?? null));
}

/** A listing as this client may see it, or nothing if `policy` would not let it open the session. */
export async function rowOf(
  peer: Peer,
  listing: Listing,
  [scope]: Filter[],
  meta: RequestMeta,
): Promise<ListRow | undefined> {
  const { root, activity = NO_ACTIVITY } = listing;
  try {
    await peer.require({ operation: "resume", root, actor: root, meta });
    const status = listedStatusOf(activity);
    const [rename, deletes] = await Promise.all([
      wouldAllow(peer, "rename", root, meta),
      wouldAllow(peer, "delete", root, meta),
    ]);
    return {
      sessionId: root.id,
      conversationId: root.conversationId ?? root.id,
      ...((root.conversationId || root.versionChanges) && { versioned: true }),
      cwd: root.metadata.acp_cwd ?? "/",
      title: root.title ?? undefined,
      updatedAt: listing.activeAt,
      status: status === "requires_action" ? await statusAsSeen(peer, root.id, meta) : status,
      unread: isUnread(activity, readerOf(peer.auth)),
      order: orderOf(listing),
      revision: activity.revision,
      ...(!matchesAny(root, [scope!]) && { shared: true }),
      ...(!(rename && deletes) && { can: { rename, delete: deletes } }),
    };
  } catch (error) {
    if (error instanceof AccessDeniedError || error instanceof SessionNotFoundError)
      return undefined;
    throw error;
  }
}

/** A session reads as `requires_action` only to a user who can see one of its asks and answer it. */
async function statusAsSeen(peer: Peer, rootId: string, meta: RequestMeta): Promise<ListedStatus> {
  const { runtime, redactor } = peer.host;
  for await (const places of runtime.storedAsks.places({ rootId })) {
    for (const found of await runtime.storedAsks.find(places)) {
      if (!(await mayAnswer(peer, { ...found, preview: true }, meta))) continue;
      if (!redactor.redacts || (await showAsk(peer, found.actor, found.place)))
        return "requires_action";
    }
  }
  return "running";
}
