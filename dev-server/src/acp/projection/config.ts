import type { ConfigOption } from "#protocol";
import type { ConfigValue, SessionHeader } from "../../runtime/index.js";
import type { Dialect } from "./framer.js";

export const MODEL = "model";

/** The options that a client is shown: the model picker, and with the extensions the agent's own. */
export function configOptionsOf(
  root: Pick<SessionHeader, "configOptions" | "model">,
  models: readonly string[],
  dialect: Dialect,
): ConfigOption[] {
  const [first] = models;
  const own = root.configOptions.filter(({ configId }) =>
    configId === MODEL ? first === undefined : dialect === "extended",
  );
  if (first === undefined) return own;
  const currentValue = root.model ?? first;
  const values = models.includes(currentValue) ? models : [currentValue, ...models];
  const options = values.map((value) => ({ value, name: value }));
  return [
    { configId: MODEL, name: "Model", category: "model", type: "select", currentValue, options },
    ...own,
  ];
}

export function accepts(option: ConfigOption, value: ConfigValue): boolean {
  if (option.type === "boolean") return typeof value === "boolean";
  const choices = option.options.flatMap((item) => ("groupId" in item ? item.options : [item]));
  return choices.some((choice) => choice.value === value);
}
