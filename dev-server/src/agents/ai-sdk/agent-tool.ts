import type { Tool, ToolSet } from "ai";
import { z } from "zod";
import type { Agent, CallEnding, CallRecord } from "../../runtime/index.js";
import type { Run } from "./options.js";

const Task = z.object({
  task: z
    .string()
    .regex(/\S/, "The task is empty")
    .describe("What the agent is to do, with all that it must know. It sees nothing of this chat."),
});

/** A symbol, so that it survives a spread and no provider is sent it. */
const CHILD = Symbol("tantra-acp child");

export type AgentTool<Answer = string> = Tool<{ task: string }, Answer>;

export interface AgentToolOptions<Answer = string> extends Pick<
  AgentTool<Answer>,
  "title" | "needsApproval" | "toModelOutput"
> {
  /** Tells the model what to use the agent for. */
  description: string;
}

/**
 * A tool that hands a task to another agent, and waits for its answer. Each call starts a child,
 * which shows in the roster and puts its own approvals to the user.
 *
 * @example
 * aiSdkAgent({ model, tools: { research: agentTool(researcher, { description: "Finds facts" }) } });
 */
export function agentTool<Answer = string>(
  child: Agent,
  options: AgentToolOptions<Answer>,
): AgentTool<Answer> {
  if (typeof child?.run !== "function" || typeof options?.description !== "string")
    throw new TypeError("agentTool takes an agent and its use: agentTool(agent, { description })");
  return { ...options, inputSchema: Task, [CHILD]: child } as unknown as AgentTool<Answer>;
}

function childOf(tool: Tool | undefined): Agent | undefined {
  return Object(tool)[CHILD];
}

/** The agents behind a set of tools, by the name of each tool. */
export function subagentsIn(tools: ToolSet = {}): Record<string, Agent> {
  const pairs = Object.entries(tools).map(([name, tool]) => [name, childOf(tool)] as const);
  return Object.fromEntries(pairs.filter((pair): pair is [string, Agent] => !!pair[1]));
}

/** After a restart a child runs without its parent, so it must be known before any turn. */
export function requireDeclared(tools: ToolSet | undefined, declared: Record<string, Agent>): void {
  for (const [name, child] of Object.entries(subagentsIn(tools))) {
    if (declared[name] === child) continue;
    throw new TypeError(
      `The tool ${name} has an agent that a restart could not find. Make that agent once, outside the function of the turn, and name it: aiSdkAgent((turn) => options, { subagents: { ${name}: agent } })`,
    );
  }
}

/** Runs a tool that has no `execute`: in a child if it is an `agentTool`, and else in the browser. */
export function runElsewhere(
  { turn, options }: Run,
  { callId, name, input }: CallRecord,
): Promise<CallEnding> {
  const tool = options.tools?.[name];
  if (!childOf(tool)) return turn.runInClient(callId);
  return turn.runInChild(callId, { agent: name, input: Object(input).task, name: tool?.title });
}
