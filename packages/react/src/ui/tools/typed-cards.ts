import type { ReactNode } from "react";
import type { ToolEntry } from "tantra-acp/client";
import type { AsJson, ToolInput, ToolOutput } from "tantra-acp/react";
import type { EntryProps } from "../options.js";

/** An input that is still streaming can lack any field, at any depth. */
type SoFar<Value> = Value extends readonly (infer Item)[]
  ? SoFar<Item>[]
  : Value extends object
    ? { [Key in keyof Value]?: SoFar<Value[Key]> }
    : Value;

/** A call that did not succeed has a sentence for its result, which has none of the output's fields. */
type Failure<Output> = Output extends readonly unknown[]
  ? string
  : Output extends object
    ? string & { [Key in Exclude<keyof Output, keyof string>]?: undefined }
    : string;

/** A call of one of the server's tools. */
export interface ToolEntryOf<Tool> extends ToolEntry {
  rawInput?: SoFar<AsJson<ToolInput<Tool>>>;
  rawOutput?: AsJson<ToolOutput<Tool>> | Failure<AsJson<ToolOutput<Tool>>>;
}

/**
 * Cards for the `tools` option, with the names and types of the server's AI SDK tools.
 *
 * @example
 * import type { tools } from "./agent.js";
 * const cards: ToolRenderers<typeof tools> = { refund: ({ entry }) => entry.rawInput?.sum };
 */
export type ToolRenderers<Tools> = {
  [Name in keyof Tools]?: (props: EntryProps<ToolEntryOf<Tools[Name]>>) => ReactNode;
};
