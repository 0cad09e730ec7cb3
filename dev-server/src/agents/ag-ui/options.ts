import type { Tool } from "@ag-ui/client";
import type { Agent, Turn } from "../../runtime/index.js";
import type { FileBudget } from "../request-files.js";
import type { ApprovalRule } from "../shared/calls.js";

type PerTurn<Value> = Value | ((turn: Turn) => Value | Promise<Value>);

export interface AgUiOptions extends Pick<Agent, "accepts" | "identity">, FileBudget {
  /** The endpoint that takes a run as a POST. */
  url: string;
  /** Sent with each run. A function is called for each, so it can mint a token. */
  headers?: PerTurn<Record<string, string>>;
  /** Passed to the endpoint as they are. */
  forwardedProps?: PerTurn<Record<string, unknown>>;
  /** The tools that the page runs with `useClientTool`. `parameters` is a JSON Schema. */
  clientTools?: readonly Tool[];
  /** Words the approval of a call. It is `editable` only if this says so and the endpoint takes edits. */
  approval?: ApprovalRule;
  /** How long the endpoint may send nothing before the turn fails. Default: 2 minutes. */
  idleTimeoutMs?: number;
}

export function runsInClient(toolName: string, { clientTools = [] }: AgUiOptions): boolean {
  return clientTools.some(({ name }) => name === toolName);
}
