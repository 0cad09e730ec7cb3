import type { SessionOptions } from "#protocol";
import { configOptionsOf } from "../projection/config.js";
import { availableCommands } from "../projection/project.js";
import { promptSuggestions } from "../stream/suggestions.js";
import type { Method } from "./method.js";

/** What a new session would start with, for a chat that has none yet. */
export const sessionOptions: Method = async ({ peer }): Promise<SessionOptions> => {
  const { runtime, options } = peer.host;
  const { configOptions = [], commands = [], suggestions } = runtime.agent(options.agent) ?? {};
  const fresh = { configOptions: [...configOptions], model: null };
  return {
    configOptions: configOptionsOf(fresh, peer.models, peer.dialect),
    availableCommands: availableCommands(commands),
    _meta: { "tantra-acp": { suggestions: promptSuggestions(suggestions) } },
  };
};
