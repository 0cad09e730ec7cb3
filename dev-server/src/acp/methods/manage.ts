import type { SessionInfo, SessionPage } from "#protocol";
import type { ConfigValue, HeaderPatch, SessionHeader } from "../../runtime/index.js";
import { matchesAny, unlessGone, type Runtime } from "../../runtime/index.js";
import { isCanonicalUuid } from "../../support/ids.js";
import { nextTask } from "../../support/timing.js";
import { Refusal } from "../errors.js";
import { commandIdOf, Params, parse } from "../params.js";
import type { Peer } from "../peer.js";
import { accepts, MODEL } from "../projection/config.js";
import { otherVersions } from "../versions.js";
import type { Method } from "./method.js";

const LIST_PAGE = 50;
/** Earlier releases stored paths and titles of any length. */
const LIST_PAGE_CHARACTERS = 1024 * 1024;
/** A list cursor is the id of the last root, spelt as the Python server spells it. */
const UNDASHED_UUID = /^(.{8})(.{4})(.{4})(.{4})(.{12})$/;

export const listSessions: Method = async ({ peer }, params): Promise<SessionPage> => {
  const { cwd, cursor, _meta: meta } = parse(Params.list, params);
  if (!peer.profile) parse(Params.plainList, params);
  const { runtime, options } = peer.host;
  const filters = await peer.filters(meta);
  const beforeId = cursor?.replace(UNDASHED_UUID, "$1-$2-$3-$4-$5");
  if (beforeId !== undefined) {
    const last = isCanonicalUuid(beforeId) && (await runtime.header(beforeId));
    if (!last || !matchesAny(last, filters) || !peer.owns(last)) throw Refusal.invalidCursor;
  }
  return peer.listPage(async () => {
    const metadata = cwd == null ? undefined : { acp_cwd: cwd };
    const query = { agent: options.agent, filters, metadata, beforeId };
    let room = LIST_PAGE_CHARACTERS;
    const sessions: SessionInfo[] = [];
    const cutPage = (): SessionPage => ({
      sessions,
      nextCursor: sessions.at(-1)!.sessionId.replaceAll("-", ""),
    });
    for await (const root of rootsOf(runtime, query)) {
      // A title is the start of a prompt, so it is only for those who may open the session.
      if (!(await peer.allows({ operation: "resume", root, actor: root, meta }))) continue;
      if (room <= 0) return cutPage();
      const info = infoOf(root);
      room -= info.cwd.length + (info.title?.length ?? 0);
      if (sessions.push(info) === LIST_PAGE) return cutPage();
    }
    return { sessions };
  });
};

/** All that match, read a page at a time. */
async function* rootsOf(
  runtime: Runtime,
  query: Omit<Parameters<Runtime["listRoots"]>[0], "limit">,
): AsyncGenerator<SessionHeader> {
  for (let { beforeId } = query; ;) {
    const roots = await runtime.listRoots({ ...query, beforeId, limit: LIST_PAGE });
    yield* roots;
    beforeId = roots[LIST_PAGE - 1]?.id;
    if (!beforeId) return;
    // A local store answers at once, so without this pause no socket would be served.
    await nextTask();
  }
}

function infoOf({ id, metadata, title, updatedAt }: SessionHeader): SessionInfo {
  return { sessionId: id, cwd: metadata.acp_cwd ?? "/", title: title ?? undefined, updatedAt };
}

export const deleteSession: Method = async ({ peer, sessions, exchange }, params) => {
  const { sessionId, _meta: meta } = parse(Params.session, params);
  sessions.refuseChild(sessionId);
  const root = await peer.authorize("delete", sessionId, meta);
  const others = await otherVersions(peer, root, "delete", meta);
  exchange.commit();
  // The others go first, so that a retry still finds the session that leads to them.
  for (const { id } of others) await unlessGone(peer.host.runtime.delete(id));
  const open = sessions.find(sessionId);
  const remove = async (): Promise<void> => {
    await peer.host.runtime.delete(sessionId);
    open?.close();
  };
  // This connection learns of it from the response, and not from its stream too.
  await (open ? open.follower.holding(remove) : remove());
  // Another tab may have made a version meanwhile. None can be made from one that is deleted.
  for (let left; (left = await otherVersions(peer, root, "delete", meta)).length > 0;)
    for (const { id } of left) await unlessGone(peer.host.runtime.delete(id));
  return {};
};

export const renameSession: Method = async ({ peer, sessions, exchange }, params) => {
  const { sessionId, title, _meta: meta } = parse(Params.rename, params);
  sessions.refuseChild(sessionId);
  const root = await peer.authorize("rename", sessionId, meta);
  const others = await otherVersions(peer, root, "rename", meta);
  exchange.commit();
  const { runtime } = peer.host;
  await runtime.once(sessionId, commandIdOf(meta), async () => {
    for (const { id } of others) await unlessGone(runtime.patchHeader(id, { title }));
    await runtime.patchHeader(sessionId, { title });
  });
  return {};
};

export const setConfigOption: Method = async ({ peer, sessions, exchange }, params) => {
  const { sessionId, configId, value, _meta: meta } = parse(Params.setConfigOption, params);
  const modelChange = modelChangeOf(peer, configId, value);
  sessions.refuseChild(sessionId);
  const root = await peer.authorize("set_model", sessionId, meta);
  const option = peer.configOptions(root).find((offered) => offered.configId === configId);
  if (!option || !accepts(option, value)) throw Refusal.invalidParams;
  exchange.commit();
  const { runtime } = peer.host;
  const change = async (): Promise<SessionHeader> => {
    await runtime.once(sessionId, peer.extended ? commandIdOf(meta) : undefined, () =>
      modelChange
        ? runtime.patchHeader(sessionId, modelChange)
        : runtime.configure(sessionId, configId, value),
    );
    return peer.load(sessionId);
  };
  const open = sessions.find(sessionId);
  // An agent can take long over an option, and the stream goes on meanwhile.
  const tellWhatWasWithheld = (): void => open?.follower.wake(sessionId);
  try {
    const changed = await (open ? open.news.withholdingOptions(change) : change());
    exchange.afterResponse(tellWhatWasWithheld);
    return { configOptions: peer.configOptions(changed) };
  } catch (error) {
    tellWhatWasWithheld();
    throw error;
  }
};

/** What can be refused without looking at the session is refused first. */
function modelChangeOf(peer: Peer, configId: string, value: ConfigValue): HeaderPatch | undefined {
  const { models } = peer;
  if (configId !== MODEL && peer.dialect !== "extended") throw Refusal.invalidParams;
  if (configId !== MODEL || models.length === 0) return undefined;
  if (typeof value !== "string" || !models.includes(value)) throw Refusal.invalidParams;
  return { model: value };
}
