/** One rule: a turn runs with what the pickers show, wherever and whenever its session was opened. */
import type { AgentOutput, SessionHeader } from "../../../runtime/index.js";
import { messageOf } from "../../../support/logger.js";
import { OptionRefusedError, type Settings, type Values } from "./settings.js";

/** A value that the host has set counts too, before there is a picker for it. */
export function valuesShownIn({ config, configOptions }: SessionHeader): Values {
  const shown = configOptions.map(({ configId, currentValue }) => [configId, currentValue]);
  return { ...config, ...Object.fromEntries(shown) };
}

export interface WantedValues {
  /** The host's `sessionConfig`. */
  base: Values;
  shown: Values;
  /** What is being set right now. */
  picked?: Values;
}

/**
 * Sets a session's options. It throws if the agent refuses one, except for a shown value that it no
 * longer takes: that is dropped, and `onDropped` is told. Even then a mode throws, since a session
 * in another mode might not ask before it acts.
 */
export async function applyValues(
  settings: Settings,
  { base, shown, picked = {} }: WantedValues,
  onDropped: (configId: string, notice: AgentOutput) => void,
): Promise<void> {
  for (const [configId, value] of settings.inOrder({ ...base, ...shown, ...picked })) {
    try {
      await settings.ensure(configId, value);
    } catch (error) {
      const isRequired = Object.hasOwn(picked, configId) || value === base[configId];
      if (isRequired || !(error instanceof OptionRefusedError)) throw error;
      const title = `The agent no longer takes ${JSON.stringify(value)} for ${configId}, so that choice is dropped.`;
      onDropped(configId, {
        type: "notice_raised",
        severity: "warning",
        title,
        body: messageOf(error),
      });
      const fallback = base[configId];
      if (fallback !== undefined) await settings.ensure(configId, fallback);
      if (settings.isMode(configId)) throw error;
    }
  }
}
