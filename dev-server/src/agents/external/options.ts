import { posix, win32 } from "node:path";
import type { McpServer } from "@agentclientprotocol/sdk";
import { z } from "zod";
import type { ConfigValue } from "../../runtime/index.js";
import type { BriefingOptions } from "../shared/briefing.js";
import type { ApprovalRule } from "../shared/calls.js";
import type { AgentTransport } from "./connection/transport.js";
import type { Decision, PermissionPolicy } from "./policy.js";
import type { HostCallbacks } from "./reports.js";

export interface ExternalAgentOptions extends BriefingOptions, HostCallbacks {
  /** The program and its arguments. It runs in `cwd`, with no shell. */
  command?: readonly string[];
  /** Variables for the command, which otherwise gets only the likes of `PATH` and `HOME`. */
  env?: Readonly<Record<string, string>>;
  /** Variables of this process to pass on. They are read at each start, and `env` wins. */
  inheritEnv?: readonly string[];
  /** In place of `command`, for an agent that runs elsewhere. */
  transport?: AgentTransport;

  /** The workspace: an absolute path on the agent's machine. */
  cwd: string;
  /** More folders of the workspace, also as absolute paths. */
  additionalDirectories?: readonly string[];
  /** One list for all rooms, or a function that makes the list for each agent session. */
  mcpServers?:
    | readonly McpServer[]
    | ((roomId: string) => readonly McpServer[] | Promise<readonly McpServer[]>);
  /**
   * The media types that prompts may carry. By default those that the agent advertises, for which
   * it is started when the first file is offered.
   */
  accepts?: readonly string[];
  /** One of the agent's `authMethods`, to sign in with at each start. */
  authMethod?: string;
  /** Set on each session before its first prompt. A value that the agent refuses fails the turn. */
  sessionConfig?: Readonly<Record<string, ConfigValue>>;
  /** How the agent's permission requests are answered. By default `deny`. */
  permissions?: Decision | PermissionPolicy;
  /**
   * Words a request that is put to a person, gives it a deadline, or offers "Always allow" in place
   * of the agent's own lasting options. The agent's calls take no edits, and no other options.
   */
  approval?: ApprovalRule;

  /** This, `role` and `description` present the agent in a room. */
  name?: string;
  role?: string;
  description?: string;

  /** How long the agent has to answer any request but a prompt. By default 60 s. */
  timeoutMs?: number;
  /** How long the agent has to end a cancelled prompt. By default 5 s. */
  cancelGraceMs?: number;
}

export type Options = ExternalAgentOptions & { timeoutMs: number; cancelGraceMs: number };

/** Long enough for `npx` to download an agent. */
const DEFAULT_TIMEOUT_MS = 60_000;
const DEFAULT_CANCEL_GRACE_MS = 5000;

const Callback = z.function();
const Strings = z.array(z.string());
const Duration = z.int32().positive();
const DecisionName = z.enum(["allow", "deny", "ask"]);
/** A POSIX or a Windows path, because a transport may lead to another system. */
const AbsolutePath = z
  .string()
  .refine((path) => posix.isAbsolute(path) || win32.isAbsolute(path), "must be an absolute path");
const ToolName = z
  .string()
  .regex(/^\S*$/, 'must be the name of a tool, or a kind such as "kind:read", and not a title');
const NOT_A_COMMAND = 'must be a program and its arguments, as in ["my-agent", "--stdio"]';

/** A config file is not type-checked when it loads, and a misspelt rule must not go unnoticed. */
const Shape = z
  .strictObject({
    command: z.array(z.string(), NOT_A_COMMAND).refine(([program]) => program, NOT_A_COMMAND),
    env: z.record(z.string(), z.string()),
    inheritEnv: Strings,
    transport: z.object({ name: z.string(), open: Callback, close: Callback }),
    cwd: AbsolutePath,
    additionalDirectories: z.array(AbsolutePath),
    mcpServers: z.union([z.array(z.object({})), Callback], "must be a list or a function"),
    accepts: Strings,
    authMethod: z.string(),
    sessionConfig: z.record(z.string(), z.union([z.string(), z.boolean()])),
    permissions: z.union(
      [
        DecisionName,
        z
          .strictObject({
            allow: z.array(ToolName),
            deny: Strings,
            decide: z.union([DecisionName, Callback]),
          })
          .partial(),
      ],
      'must be "allow", "deny", "ask" or { allow, deny, decide }',
    ),
    approval: Callback,
    name: z.string(),
    role: z.string(),
    description: z.string(),
    timeoutMs: Duration,
    cancelGraceMs: Duration,
    instructions: z.string(),
    roomHistory: z.int().nonnegative(),
    contextContributor: Callback,
    onTurn: Callback,
    onToolCall: Callback,
    onUpdate: Callback,
  } satisfies Record<keyof ExternalAgentOptions, z.ZodType>)
  .partial()
  .extend({ cwd: AbsolutePath });

export function checkedOptions(options: ExternalAgentOptions): Options {
  const [issue] = Shape.safeParse(options).error?.issues ?? [];
  if (issue) refuse([issue.path.join("."), issue.message].filter(Boolean).join(": "));
  const { command, transport, env, inheritEnv } = options;
  if (!command === !transport) refuse("give either command or transport");
  if (transport && (env || inheritEnv)) {
    refuse("env and inheritEnv apply to a command, not to a transport");
  }
  const { timeoutMs = DEFAULT_TIMEOUT_MS, cancelGraceMs = DEFAULT_CANCEL_GRACE_MS } = options;
  return { ...options, timeoutMs, cancelGraceMs };
}

function refuse(problem: string): never {
  throw new TypeError(`externalAgent: ${problem}`);
}
