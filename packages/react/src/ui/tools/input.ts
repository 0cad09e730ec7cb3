import { isRecord } from "../shared/text.js";

/** A tool's arguments as indented JSON, or undefined when it has none. */
export function inputText(input: unknown): string | undefined {
  if (input == null || (isRecord(input) && Object.keys(input).length === 0)) return undefined;
  return typeof input === "string" ? input : JSON.stringify(input, null, 2);
}

const SUMMARY_LENGTH = 120;

/** Arguments that need no label when they are the only one, which leaves the room to the value. */
const SELF_EVIDENT = new Set(["command", "path", "file_path", "url", "query"]);

/** The start of the arguments, for the head of a card. */
export function inputSummary(input: unknown): string {
  const show = (value: unknown): string =>
    typeof value === "string" ? value : (JSON.stringify(value) ?? "");
  const summary = isRecord(input)
    ? Object.entries(input)
        .map(([name, value], _, all) =>
          all.length === 1 && SELF_EVIDENT.has(name) ? show(value) : `${name}: ${show(value)}`,
        )
        .join(", ")
    : show(input ?? "");
  return summary.slice(0, SUMMARY_LENGTH);
}
