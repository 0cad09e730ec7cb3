import { z } from "zod";
import type { ConfigOption } from "#protocol";
import { ExplainedError, type ConfigValue } from "../../../runtime/index.js";
import { messageOf } from "../../../support/logger.js";
import { AgentRefusalError, type AgentConnection } from "../connection/agent-connection.js";

export type Values = Readonly<Record<string, ConfigValue>>;

/** The agent would not take a value, as against being dead or slow. */
export class OptionRefusedError extends ExplainedError {}

const Described = z.object({ name: z.string(), description: z.string().nullish() });
const Choice = Described.extend({ value: z.string() });
const Group = z
  .object({ group: z.string(), name: z.string(), options: z.array(Choice) })
  .transform(({ group, ...rest }) => ({ groupId: group, ...rest }));
const Named = Described.extend({ id: z.string(), category: z.string().nullish() });
const Option = z
  .discriminatedUnion("type", [
    Named.extend({
      type: z.literal("select"),
      currentValue: z.string(),
      options: z.union([z.array(Choice), z.array(Group)]),
    }),
    Named.extend({ type: z.literal("boolean"), currentValue: z.boolean() }),
  ])
  .transform(({ id, ...rest }): ConfigOption => ({ configId: id, ...rest }));

const Modes = z
  .object({
    currentModeId: z.string(),
    availableModes: z.array(Described.extend({ id: z.string() })),
  })
  .transform(({ currentModeId, availableModes }): ConfigOption => ({
    configId: "mode",
    name: "Mode",
    category: "mode",
    type: "select",
    currentValue: currentModeId,
    options: availableModes.map(({ id, ...rest }) => ({ value: id, ...rest })),
  }));

/** One session's options, as the agent last reported them. */
export class Settings {
  readonly #connection: AgentConnection;
  readonly #sessionId: string;
  /** What was last asked for, which is all that is known of an option that the agent does not list. */
  readonly #requested = new Map<string, ConfigValue>();
  #announced: ConfigOption[] = [];
  /** Made of `modes`, for an agent that has no such option. */
  #modePicker: ConfigOption | undefined;

  constructor(connection: AgentConnection, sessionId: string) {
    this.#connection = connection;
    this.#sessionId = sessionId;
  }

  get options(): ConfigOption[] {
    const hasMode = this.#announced.some((option) => isAbout("mode", option));
    return hasMode || !this.#modePicker ? this.#announced : [this.#modePicker, ...this.#announced];
  }

  get model(): string | undefined {
    return this.options.find((option) => isAbout("model", option))?.currentValue.toString();
  }

  /** Options of a type that no picker can show are left out. */
  note(report: { configOptions?: unknown; modes?: unknown } | null): void {
    this.#modePicker = Modes.safeParse(report?.modes).data ?? this.#modePicker;
    if (!Array.isArray(report?.configOptions)) return;
    this.#announced = report.configOptions.flatMap((one) => Option.safeParse(one).data ?? []);
  }

  noteMode(currentValue: string): void {
    const moved = (option: ConfigOption): ConfigOption =>
      option.type === "select" && isAbout("mode", option) ? { ...option, currentValue } : option;
    this.#announced = this.#announced.map(moved);
    this.#modePicker &&= moved(this.#modePicker);
  }

  get mode(): { configId: string; value: string; choices: string[] } | undefined {
    const mode = this.options.find((option) => isAbout("mode", option));
    if (mode?.type !== "select") return undefined;
    return { configId: mode.configId, value: mode.currentValue, choices: valuesOf(mode) };
  }

  isMode(configId: string): boolean {
    return isAbout("mode", this.#find(configId) ?? { configId });
  }

  /** Sets a value, unless the session has it already. */
  async ensure(configId: string, value: ConfigValue): Promise<void> {
    const current = this.#find(configId)?.currentValue ?? this.#requested.get(configId);
    if (current !== value) await this.set(configId, value);
  }

  /** The model first, because changing it can reset the others. */
  inOrder(values: Values): [string, ConfigValue][] {
    const model = this.options.find((option) => isAbout("model", option))?.configId;
    return Object.entries(values).sort(([a], [b]) => Number(b === model) - Number(a === model));
  }

  async set(configId: string, value: ConfigValue): Promise<void> {
    try {
      await this.#send(configId, value);
      const option = this.#find(configId);
      // An alias may land on another value. One that the agent lists must land on itself.
      if (option && option.currentValue !== value && lists(option, value)) {
        throw new AgentRefusalError(`the agent kept ${JSON.stringify(option.currentValue)}`);
      }
    } catch (cause) {
      const what = `Option ${configId} could not be set to ${JSON.stringify(value)}`;
      const Failure = cause instanceof AgentRefusalError ? OptionRefusedError : ExplainedError;
      throw new Failure(`${what}: ${messageOf(cause)}`, { cause });
    }
    this.#requested.set(configId, value);
  }

  async #send(configId: string, value: ConfigValue): Promise<void> {
    const sessionId = this.#sessionId;
    if (this.#modePicker && this.#find(configId) === this.#modePicker) {
      // An agent need not check it, and its answer does not say which mode it is in.
      if (!lists(this.#modePicker, value))
        throw new AgentRefusalError("the agent has no such mode");
      await this.#connection.request("session/set_mode", { sessionId, modeId: String(value) });
      return this.noteMode(String(value));
    }
    const typed = typeof value === "boolean" ? { type: "boolean" as const, value } : { value };
    const params = { sessionId, configId, ...typed };
    this.note(await this.#connection.request("session/set_config_option", params));
  }

  #find(configId: string): ConfigOption | undefined {
    return this.options.find((option) => option.configId === configId);
  }
}

function isAbout(
  topic: string,
  { configId, category }: Pick<ConfigOption, "configId" | "category">,
): boolean {
  return configId === topic || category === topic;
}

function lists(option: ConfigOption, value: ConfigValue): boolean {
  return option.type === "boolean" || valuesOf(option).includes(String(value));
}

function valuesOf({ options }: Extract<ConfigOption, { type: "select" }>): string[] {
  return options
    .flatMap((item) => ("groupId" in item ? item.options : [item]))
    .map(({ value }) => value);
}
