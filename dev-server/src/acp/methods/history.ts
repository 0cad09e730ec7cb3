import { z } from "zod";
import { parseCursor, type HistoryMode } from "#protocol";
import { Refusal } from "../errors.js";
import { EntryPages } from "../history/entry-pages.js";
import type { RequestMeta } from "../hooks.js";
import { Params, parse } from "../params.js";
import type { Peer } from "../peer.js";
import type { Method } from "./method.js";

const Asked = z.object({
  "tantra-acp": z.object({ history: z.enum(["all", "recent"]).optional() }).optional(),
});
const PageParams = Params.session.extend({ earlier: z.int().min(1), cursor: z.string() });

/** How a resume wants its replay. Without a mode, it comes chunk by chunk. */
export function historyModeOf(peer: Peer, meta: RequestMeta): HistoryMode | undefined {
  return peer.extended ? parse(Asked, meta)["tantra-acp"]?.history : undefined;
}

/** Policy is not asked: whoever may have a session open may read all of it. */
export const loadEarlier: Method = async ({ peer, sessions }, params) => {
  const { sessionId, earlier, cursor } = parse(PageParams, params);
  if (!sessions.find(sessionId) && !sessions.rootOfChild(sessionId)) throw Refusal.notFound;
  const asOf = parseCursor(cursor);
  if (!asOf || earlier > asOf.seq) throw Refusal.invalidParams;
  if (asOf.seq > (await peer.load(sessionId)).lastSeq) throw Refusal.cursorBeyondEnd;
  return new EntryPages(peer, sessionId).before(earlier, asOf);
};
