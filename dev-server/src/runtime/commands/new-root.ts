import { newHeader, type SessionHeader } from "../../journal/header.js";
import { isCanonicalUuid } from "../../support/ids.js";
import type { Core } from "../core.js";
import { requireRoomInHeader } from "../limits.js";
import type { RootOptions } from "../options.js";

/** The header that a root starts with, once its agent has found out its options. */
export async function newRoot(core: Core, options: RootOptions): Promise<SessionHeader> {
  const { agent, metadata = {}, clientMetadata = {}, model = null, title = null } = options;
  if (options.id !== undefined && !isCanonicalUuid(options.id))
    throw new TypeError(`A session id must be a lowercase UUID, not ${JSON.stringify(options.id)}`);
  const known = core.agents.require(agent);
  await core.agents.whilePreparing(known);
  const root = newHeader({
    id: options.id ?? core.newId(),
    agent,
    metadata,
    clientMetadata,
    model,
    title,
    configOptions: [...(known.configOptions ?? [])],
    ...(known.members && { members: [...known.members] }),
    createdAt: core.now().toISOString(),
  });
  requireRoomInHeader(root);
  return root;
}
