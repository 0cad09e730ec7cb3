import type { OptionValue, SessionOptions } from "#protocol";
import { AccessDeniedError, type RequestMeta } from "../hooks.js";
import { Params, parse } from "../params.js";
import type { Peer } from "../peer.js";
import { accepts, configOptionsOf, MODEL } from "../projection/config.js";
import { availableCommands } from "../projection/project.js";
import { promptSuggestions } from "../stream/suggestions.js";
import type { Method } from "./method.js";

/** What a new session would start with, for a chat that has none yet. */
export const sessionOptions: Method = async ({ peer }): Promise<SessionOptions> => {
  const { runtime, options } = peer.host;
  const agent = await runtime.preparedAgent(options.agent);
  const { configOptions = [], commands = [], suggestions, members } = agent ?? {};
  const fresh = { configOptions: [...configOptions], model: null };
  return {
    configOptions: configOptionsOf(fresh, peer.models, peer.dialect),
    availableCommands: availableCommands(commands),
    _meta: {
      "tantra-acp": {
        suggestions: promptSuggestions(suggestions),
        members: members && [...members],
      },
    },
  };
};

/** The values in a `session/new`. ACP has a server ignore one whose type does not fit. */
export function initialOptionsIn(peer: Peer, params: unknown): OptionValue[] {
  if (!peer.extended) return [];
  return (parse(Params.initialOptions, params).configOptions ?? []).flatMap(
    ({ configId, type, value }) =>
      (type === "id" && typeof value === "string") ||
      (type === "boolean" && typeof value === "boolean")
        ? { configId, value }
        : [],
  );
}

/**
 * Stores a new root's values, for its agent to apply as its first turn starts. Those that are not
 * offered, or that `policy` does not let this user set, are ignored.
 */
export async function startWith(
  peer: Peer,
  rootId: string,
  picks: OptionValue[],
  meta: RequestMeta,
): Promise<void> {
  if (picks.length === 0) return;
  const root = await peer.authorize("set_model", rootId, meta).catch((error: unknown) => {
    if (!(error instanceof AccessDeniedError)) throw error;
  });
  if (!root) return;
  const offered = new Map(peer.configOptions(root).map((option) => [option.configId, option]));
  const taken = picks.filter(({ configId, value }) => {
    const option = offered.get(configId);
    return option && accepts(option, value);
  });
  const model = taken.find(({ configId }) => configId === MODEL && peer.models.length > 0);
  const config = taken.filter((pick) => pick !== model).map((pick) => [pick.configId, pick.value]);
  await peer.host.runtime.patchHeader(rootId, {
    model: model && String(model.value),
    config: Object.fromEntries(config),
  });
}
