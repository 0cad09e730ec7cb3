/**
 * Two rules for a session's options. A turn runs with what the pickers show, wherever and whenever
 * its session was opened. And the agent is in a mode that asks, unless someone chose another.
 */
import type { AgentOutput, SessionHeader } from "../../../runtime/index.js";
import { messageOf } from "../../../support/logger.js";
import type { Options } from "../options.js";
import { allowsEverything } from "../policy.js";
import { OptionRefusedError, type Settings, type Values } from "./settings.js";

/** The modes in which Claude Code, Codex and Gemini CLI edit files or run commands unasked. */
const UNASKING_MODES = new Set([
  "auto",
  "acceptEdits",
  "bypassPermissions",
  "agent",
  "agent-full-access",
  "full-access",
  "autoEdit",
  "yolo",
]);
/** The modes in which agents are known to ask, the most capable first. */
const ASKING_MODES = ["default", "ask", "read-only", "plan"];

/** A value that the host has set counts too, before there is a picker for it. */
export function valuesShownIn({ config, configOptions }: SessionHeader): Values {
  const shown = configOptions.map(({ configId, currentValue }) => [configId, currentValue]);
  return { ...config, ...Object.fromEntries(shown) };
}

interface WantedValues {
  /** These must be set, or the session is not to be used. */
  required?: Values;
  /** What the pickers show. */
  shown?: Values;
  /** What people or the host have picked for this room, as against where the agent went by itself. */
  chosen?: Values;
}

/** Where a session starts: `sessionConfig`, and over it what the room's header says. */
export function valuesWantedBy(
  { sessionConfig }: Options,
  header: SessionHeader | undefined,
): WantedValues {
  const shown = { ...sessionConfig, ...(header && valuesShownIn(header)) };
  return { shown, chosen: header?.config };
}

/**
 * Sets a session's options. It throws if the agent refuses one, except for a shown value that it no
 * longer takes: that is dropped, and `onDropped` is told. Even then a mode throws, since a session
 * in another mode might not ask before it acts.
 */
export async function applyValues(
  settings: Settings,
  options: Options,
  { required = {}, shown, chosen }: WantedValues,
  onDropped: (configId: string, notice: AgentOutput) => void,
): Promise<void> {
  const { sessionConfig: base = {} } = options;
  for (const [configId, value] of settings.inOrder({ ...shown, ...required })) {
    try {
      await settings.ensure(configId, value);
    } catch (error) {
      const isRequired = Object.hasOwn(required, configId) || value === base[configId];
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
  // Last, because another option, such as the model, can reset the mode.
  await leaveUnchosenMode(settings, options, { ...base, ...chosen, ...required });
}

async function leaveUnchosenMode(
  settings: Settings,
  options: Options,
  chosen: Values,
): Promise<void> {
  const mode = unaskingModeOf(settings, options);
  if (!mode || chosen[mode.configId] === mode.value) return;
  const asking = [String(chosen[mode.configId]), ...ASKING_MODES].find(
    (name) => mode.choices.includes(name) && !UNASKING_MODES.has(name),
  );
  if (asking !== undefined) await settings.set(mode.configId, asking);
}

/** Warns of a mode in which the agent does not ask: someone chose it, or no mode is known to ask. */
export function modeWarning(
  settings: Settings,
  options: Options,
): Extract<AgentOutput, { type: "notice_raised" }> | undefined {
  const mode = unaskingModeOf(settings, options);
  // With no other kind of mode, a name such as "agent" says nothing, and the advice is no use.
  if (!mode || mode.choices.every((choice) => UNASKING_MODES.has(choice))) return undefined;
  const { configId, value } = mode;
  return {
    type: "notice_raised",
    severity: "warning",
    title: `In its mode "${value}", the agent acts without asking.`,
    body: "Approvals cover only what it asks about. Pick a mode that asks.",
    while: { configId, value },
  };
}

/** The session's mode, if it lets the agent get round `permissions`. */
function unaskingModeOf({ mode }: Settings, { permissions }: Options): Settings["mode"] {
  const bypasses = mode && UNASKING_MODES.has(mode.value) && !allowsEverything(permissions);
  return bypasses ? mode : undefined;
}
