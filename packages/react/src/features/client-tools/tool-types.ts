/** The types of an AI SDK tool, read from its shape, so that a page needs no `ai` unless it imports one. */

/** `toModelOutput` is the one member of every tool that names both types, whether or not it is given. */
type CallOf<Tool> = Tool extends { toModelOutput?: (call: infer Call) => unknown } ? Call : never;

export type ToolInput<Tool> = CallOf<Tool> extends { input: infer Input } ? Input : unknown;

/** The SDK says `any` for a tool that has neither `execute` nor `outputSchema`. */
export type ToolOutput<Tool> =
  CallOf<Tool> extends { output: infer Output }
    ? 0 extends 1 & Output
      ? unknown
      : Output
    : unknown;

/** A value as it reaches a page. A date is a string by then. */
export type AsJson<Value> = Value extends { toJSON(): infer Json }
  ? Json
  : Value extends bigint
    ? string
    : Value extends object
      ? { [Key in keyof Value]: AsJson<Value[Key]> }
      : Value;
