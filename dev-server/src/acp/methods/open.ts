import { z } from "zod";
import { parseCursor, type Cursor, type HistoryMode, type ResumeResult } from "#protocol";
import { SessionExistsError, type SessionHeader, type Writer } from "../../runtime/index.js";
import { deriveId } from "../../support/ids.js";
import { Refusal } from "../errors.js";
import { EntryPages } from "../history/entry-pages.js";
import type { RequestMeta } from "../hooks.js";
import { commandIdOf, modeOf, Params, parse, replayCursorOf } from "../params.js";
import type { Peer } from "../peer.js";
import { markOf } from "../projection/framer.js";
import { clientMetadataOf } from "../prompt-content.js";
import { LazyChildren } from "../stream/lazy-children.js";
import type { Opening, OpenRoot } from "../stream/open-root.js";
import type { ReplayRequest } from "../stream/tail.js";
import { userIdOf } from "../users.js";
import type { Method, RequestContext } from "./method.js";
import { initialOptionsIn, startWith } from "./options.js";

export const newSession: Method = async (context, params) => {
  const { peer, sessions } = context;
  const { runtime, options } = peer.host;
  const { cwd, _meta: meta } = parse(Params.new, params);
  if (!peer.profile) parse(Params.plainSetup, params);
  const history = historyModeOf(peer, meta);
  const writes = peer.profile && modeOf(meta, "write") === "write";
  const picks = initialOptionsIn(peer, params);

  const commandId = peer.extended ? commandIdOf(meta) : undefined;
  // The store has one session of each id, so a repeat on any worker finds what the first one made.
  const user = JSON.stringify([options.agent, userIdOf(peer.auth)]);
  const givenId = commandId && deriveId(commandId, "session", user);
  const repeated = async (sessionId: string): Promise<object> => {
    await peer.authorize("resume", sessionId, meta);
    // It may have a history by now, so the client opens it with a resume.
    return { sessionId, _meta: { "tantra-acp": { duplicate: true } } };
  };
  if (givenId && (await runtime.header(givenId))) return repeated(givenId);

  const opening = sessions.reserving(undefined, async (fill) => {
    const { id } = await createRoot(context, { id: givenId, cwd, meta });
    try {
      await startWith(peer, id, picks, meta);
      if (writes) await peer.authorize("claim_writer", id, meta);
      return fill(id, writes ? await claim(context, id) : undefined);
    } catch (error) {
      // A client that has lost its socket will ask for this same session again.
      if (!givenId || peer.connected) await runtime.delete(id);
      throw error;
    }
  });
  const open = await opening.catch((error: unknown) => {
    // Another attempt got there first, or the session has been deleted since.
    if (!(error instanceof SessionExistsError)) throw error;
  });
  if (!open) return repeated(givenId!);
  sessions.noteOpened(open, open.id, meta);
  return { sessionId: open.id, ...(await start(context, open, { history, meta, resumed: false })) };
};

/** Makes a session for this connection's user, if `scope` and `policy` allow it. */
export async function createRoot(
  { peer, exchange }: RequestContext,
  { id, cwd, meta }: { id: string | undefined; cwd: string; meta: RequestMeta },
): Promise<SessionHeader> {
  const { runtime, options } = peer.host;
  const clientMetadata = clientMetadataOf(peer, meta);
  const metadata = { ...(await peer.scope(meta)), acp_cwd: cwd };
  const [model] = peer.models;
  const origins = { id, agent: options.agent, metadata, clientMetadata, model };
  return runtime.create(origins, async (root) => {
    await peer.require({ operation: "new", root, actor: root, meta });
    exchange.commit();
  });
}

export const resumeSession: Method = async (context, params) => {
  const { peer, sessions, exchange } = context;
  const { sessionId, replayFrom, _meta: meta } = parse(Params.resume, params);
  if (!peer.profile) parse(Params.plainSetup, params);
  const writes = (): boolean => peer.profile && modeOf(meta, "read") === "write";

  return sessions.inOrder(sessionId, exchange.signal, async () => {
    const session = await peer.load(sessionId);
    const replay = async (): Promise<ReplayRequest> => {
      const after = replayCursorOf(replayFrom, session.lastSeq, peer.profile);
      await checkMark(peer, sessionId, after, replayFrom?.mark);
      return { after, history: historyModeOf(peer, meta) };
    };
    if (session.parentId !== null) return resumeChild(context, session, { meta, writes, replay });

    await peer.authorize("resume", sessionId, meta);
    const asked = await replay();
    const open = await sessions.reserving(sessionId, async (fill) => {
      exchange.signal.throwIfAborted();
      if (!writes()) return fill(sessionId);
      await peer.authorize("claim_writer", sessionId, meta);
      const claimAndSwap = async (): Promise<OpenRoot> =>
        fill(sessionId, await claim(context, sessionId));
      // The session that is being replaced must not take our own claim for a rival's.
      return sessions.find(sessionId)?.follower.holding(claimAndSwap) ?? claimAndSwap();
    });
    sessions.noteOpened(open, sessionId, meta);
    return start(context, open, { ...asked, meta, resumed: true });
  });
};

export const closeSession: Method = async ({ sessions, exchange }, params) => {
  const { sessionId } = parse(Params.session, params);
  return sessions.inOrder(sessionId, exchange.signal, async () => {
    const children = sessions.rootOfChild(sessionId)?.children;
    if (children instanceof LazyChildren) children.detach(sessionId);
    else sessions.require(sessionId).close();
    return {};
  });
};

/** Once this has succeeded, the request can no longer be cancelled. */
async function claim({ peer, exchange }: RequestContext, rootId: string): Promise<Writer> {
  const { runtime } = peer.host;
  const { signal } = exchange;
  const writer = await runtime.claimWriter(rootId, { clientId: peer.clientId, signal });
  if (signal.aborted) void runtime.releaseWriter(writer);
  exchange.commit();
  return writer;
}

async function start(
  { peer, exchange }: RequestContext,
  open: OpenRoot,
  opening: Opening,
): Promise<ResumeResult> {
  const close = (): void => open.close();
  exchange.signal.addEventListener("abort", close);
  try {
    const configOptions = peer.configOptions(await open.open(opening, exchange));
    return configOptions.length > 0 ? { configOptions } : {};
  } catch (error) {
    close();
    throw error;
  }
}

interface ChildRequest {
  meta: RequestMeta;
  writes: () => boolean;
  replay: () => Promise<ReplayRequest>;
}

async function resumeChild(
  { peer, sessions, exchange }: RequestContext,
  child: SessionHeader,
  { meta, writes, replay }: ChildRequest,
): Promise<ResumeResult> {
  if (!peer.profile) sessions.refuseChild(child.id);
  const open = sessions.find(child.rootId);
  if (!(open?.children instanceof LazyChildren)) throw Refusal.notFound;
  if ((await peer.host.redactor.childTitle(child)) === undefined) throw Refusal.notFound;
  await peer.require({
    operation: "resume",
    root: await peer.load(child.rootId),
    actor: child,
    meta,
  });
  if (writes()) throw Refusal.readOnly;
  const asked = await replay();
  if (open.closed) throw Refusal.notFound;
  exchange.signal.throwIfAborted();
  sessions.checkRoomFor(child.id);
  await open.children.resume(child, asked, exchange);
  sessions.noteOpened(open, child.id, meta);
  return {};
}

/** Refuses a cursor whose event is not the one that the client saw there. */
async function checkMark(
  peer: Peer,
  sessionId: string,
  cursor: Cursor | undefined,
  mark: unknown,
): Promise<void> {
  if (!cursor?.seq || mark === undefined || !peer.extended) return;
  const [logged] = await peer.host.runtime.readEvents(sessionId, cursor.seq - 1, 1);
  if (logged && markOf(logged.at) !== mark) throw Refusal.staleCursor;
}

const Asked = z.object({
  "tantra-acp": z.object({ history: z.enum(["all", "recent"]).optional() }).optional(),
});
const PageParams = Params.session.extend({ earlier: z.int().min(1), cursor: z.string() });

/** How a resume wants its replay. Without a mode, it comes chunk by chunk. */
function historyModeOf(peer: Peer, meta: RequestMeta): HistoryMode | undefined {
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
