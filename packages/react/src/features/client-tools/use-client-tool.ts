import { useEffect, useInsertionEffect, useRef } from "react";
import { useCoreStore } from "../../hooks/provider.js";
import { internalsOf } from "../../store/store.js";
import { clientTools, type ClientToolContext, type ClientToolHandler } from "./client-tools.js";

export type { ClientToolContext, ClientToolHandler };

/**
 * The types of an AI SDK tool, read from its shape, so that a page needs no `ai` unless it imports one.
 * `toModelOutput` is the one member of every tool that names both types, whether or not it is given.
 */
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

/**
 * Runs the agent's calls of one tool in this page, for as long as the component is mounted.
 * Of several tabs, the one in control runs a call, once. What `handler` returns is the result.
 *
 * @example
 * useClientTool("navigate", ({ orderId }) => router.push(`/orders/${orderId}`));
 */
// oxlint-disable-next-line typescript/no-explicit-any -- JSON from the wire, which a handler may destructure untyped
export function useClientTool<Input = any>(name: string, handler: ClientToolHandler<Input>): void;
/**
 * The same, with the types of one of the server's AI SDK tools.
 *
 * @example
 * useClientTool<typeof tools, "navigate">("navigate", ({ orderId }) => router.push(orderId));
 */
export function useClientTool<Tools, Name extends keyof Tools & string>(
  name: Name,
  handler: (
    input: ToolInput<Tools[Name]>,
    context: ClientToolContext,
  ) => ToolOutput<Tools[Name]> | PromiseLike<ToolOutput<Tools[Name]>>,
): void;
export function useClientTool(name: string, handler: ClientToolHandler<never>): void {
  const store = useCoreStore();
  // An inline function is new on each render, and a call must get the latest.
  const latest = useRef(handler);
  useInsertionEffect(() => {
    latest.current = handler;
  });
  useEffect(
    () =>
      internalsOf(store)
        .install(clientTools)
        .handle(name, (input, context) => latest.current(input as never, context)),
    [store, name],
  );
}
