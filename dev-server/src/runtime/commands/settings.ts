import type { ConfigValue, SessionHeader } from "../../journal/header.js";
import type { AgentSession, HeaderPatch } from "../agent.js";
import { patch } from "./commands.js";
import type { Draft } from "../commits/draft.js";
import type { Core } from "../core.js";
import { ConfigRefusedError, LeaseLostError, ModelBusyError } from "../errors.js";
import { SessionNotFoundError } from "../errors.js";

export async function patchHeader(
  core: Core,
  sessionId: string,
  changes: HeaderPatch,
): Promise<SessionHeader> {
  const { rootId } = await core.existing(sessionId);
  const { journal } = core;
  return journal.commit(rootId, async (draft) => {
    const session = await draft.session(sessionId);
    const changesModel = changes.model !== undefined && changes.model !== session.model;
    if (changesModel && journal.store.coordinated) {
      if ((await draft.sessions()).some(({ status }) => status !== "idle"))
        throw new ModelBusyError();
    }
    patch(draft, session, changes);
    await passOnToTasks(draft, session, changes.config);
    return session;
  });
}

/** A room files a member's options under `<member>/`. A pick there holds for the member's tasks too. */
async function passOnToTasks(
  draft: Draft,
  room: SessionHeader,
  config: HeaderPatch["config"] = {},
): Promise<void> {
  const picks = Object.entries(config).filter(([, value]) => value !== undefined);
  if (picks.length === 0 || room.unfinishedChildren === 0) return;
  for (const task of await draft.sessions()) {
    const prefix = `${task.agent}/`;
    const own = picks.filter(([configId]) => configId.startsWith(prefix));
    if (task.parentId !== room.id || task.finished || own.length === 0) continue;
    const values = own.map(([configId, value]) => [configId.slice(prefix.length), value]);
    patch(draft, task, { config: Object.fromEntries(values) });
  }
}

/** An agent that runs on another worker is not asked: the value is stored for it to find. */
export async function configure(
  core: Core,
  rootId: string,
  configId: string,
  value: ConfigValue,
): Promise<SessionHeader> {
  const root = await core.existing(rootId);
  const agent = core.agents.get(root.agent);
  if (!agent?.configure || !(await takeLease(core, rootId)))
    return patchHeader(core, rootId, { config: { [configId]: value } });
  core.agents.engage(agent, root);
  await agent.configure(agentSession(core, root), configId, value).catch((cause: unknown) => {
    core.logger.warn(`Option ${configId} of session ${rootId} was not set:`, cause);
    throw new ConfigRefusedError(core.errorText(cause), { cause });
  });
  return core.existing(rootId);
}

/** What an agent is given of a session outside its turns. */
export function agentSession(core: Core, session: SessionHeader): AgentSession {
  return {
    session,
    logger: core.logger,
    patch: async (changes) => {
      await patchHeader(core, session.id, changes).catch((error: unknown) => {
        if (!(error instanceof SessionNotFoundError)) throw error;
      });
    },
  };
}

/** False if another living worker runs the tree. */
async function takeLease({ worker }: Core, rootId: string): Promise<boolean> {
  try {
    await worker.commit(rootId, async (draft) => draft.updateTree({}));
    return true;
  } catch (error) {
    if (error instanceof LeaseLostError) return false;
    throw error;
  }
}
