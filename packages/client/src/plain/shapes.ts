/**
 * The fields that the client reads of what a plain agent sends. As ACP's schema asks, a bad optional
 * field counts as absent and a bad item is skipped, so that one slip costs no more than itself.
 */
import type { AskMessage, AvailableCommand, ConfigOption, FormField } from "#protocol";
import { isRecord } from "#rpc";
import type { PlainUpdate } from "./wire.js";

/** Gives the part of a value that fits, or undefined if the value is of no use. */
type Shape = (value: unknown) => unknown;

type Fields = Record<string, Shape>;

const string: Shape = (value) => (typeof value === "string" ? value : undefined);
const number: Shape = (value) => (typeof value === "number" ? value : undefined);
const boolean: Shape = (value) => (typeof value === "boolean" ? value : undefined);

/** For a field of an upsert, where null clears. Anywhere else null is the same as absent. */
function clearable(shape: Shape): Shape {
  return (value) => (value === null ? null : shape(value));
}

function withDefault(shape: Shape, fallback: unknown): Shape {
  return (value) => shape(value) ?? fallback;
}

function either(first: Shape, second: Shape): Shape {
  return (value) => first(value) ?? second(value);
}

/** Skips the items that do not fit. */
function list(item: Shape): Shape {
  return (value) =>
    Array.isArray(value) ? value.map(item).filter((each) => each !== undefined) : undefined;
}

/** Leaves out an optional field that does not fit, and keeps the fields that it does not know. */
function object(required: Fields, optional: Fields = {}): Shape {
  const fields = Object.entries({ ...required, ...optional, _meta: foreignMeta });
  return (value) => {
    if (!isRecord(value)) return undefined;
    const fitted = { ...value };
    for (const [name, shape] of fields) {
      const field = shape(value[name]);
      if (field !== undefined) fitted[name] = field;
      else if (Object.hasOwn(required, name)) return undefined;
      else delete fitted[name];
    }
    return fitted;
  };
}

/** Told apart by the field `tag`. A variant that is not listed has to fit `other`. */
function union(tag: string, variants: Fields, other = object({ [tag]: string })): Shape {
  const shapes = new Map<unknown, Shape>(Object.entries(variants));
  return (value) => (isRecord(value) ? (shapes.get(value[tag]) ?? other)(value) : undefined);
}

/** The engine trusts what is under our two names, so only the translator may write there. */
function foreignMeta(value: unknown): unknown {
  if (!isRecord(value)) return value === null ? null : undefined;
  const { tantra: _profile, "tantra-acp": _extensions, ...foreign } = value;
  return foreign;
}

const label = clearable(string);
const block = union("type", { text: object({ text: string }) });
const blocks = clearable(list(block));
const capabilities = clearable(object({}, { cancel: object({}) }));

const toolContent = union("type", {
  content: object({ content: block }),
  terminal: object({ terminalId: string }),
  session: object({ sessionId: string }),
  diff: object(
    { changes: list(object({ operation: string, path: string }, { oldPath: string })) },
    { patch: object({ text: string }, { format: string }) },
  ),
});

const toolCall = object(
  { toolCallId: string },
  {
    name: label,
    title: label,
    kind: label,
    status: label,
    content: clearable(list(toolContent)),
    locations: clearable(list(object({ path: string }, { line: number }))),
    capabilities,
  },
);

const state = object(
  { state: string },
  {
    stopReason: string,
    error: object({ message: string }, { code: number }),
    background: list(object({}, { toolCallId: string, terminalId: string })),
  },
);

const described = { description: string };
const choice = object({ value: string, name: string }, described);
const group = object({ groupId: string, name: string, options: list(choice) });
const option = (value: Record<string, Shape>): Shape =>
  object({ configId: string, name: string, ...value }, { ...described, category: string });
const configOptions = list(
  union(
    "type",
    {
      select: option({ currentValue: string, options: list(either(group, choice)) }),
      boolean: option({ currentValue: boolean }),
    },
    option({ type: string }),
  ),
);

const availableCommands = list(
  object(
    { type: withDefault(string, "command"), name: string, description: withDefault(string, "") },
    { input: object({}, { hint: string }) },
  ),
);

const step = object({
  content: string,
  priority: withDefault(string, "medium"),
  status: withDefault(string, "pending"),
});
const message = object({ messageId: string }, { content: blocks });
const chunk = object({ messageId: string, content: block });

const update = union("sessionUpdate", {
  user_message: message,
  agent_message: message,
  agent_thought: message,
  session_message: object(
    { messageId: string },
    { content: blocks, senderSessionId: label, recipientSessionId: label },
  ),
  user_message_chunk: chunk,
  agent_message_chunk: chunk,
  agent_thought_chunk: chunk,
  session_message_chunk: chunk,
  tool_call_update: toolCall,
  tool_call_content_chunk: object({ toolCallId: string, content: toolContent }),
  terminal_update: object(
    { terminalId: string },
    {
      command: label,
      output: clearable(object({ data: string })),
      exitStatus: clearable(object({}, { exitCode: number, signal: string })),
      capabilities,
    },
  ),
  terminal_output_chunk: object({ terminalId: string, data: string }),
  state_update: state,
  subagent_update: object(
    { sessionId: string },
    { title: label, state: clearable(state), capabilities },
  ),
  plan_update: object({ plan: object({ planId: string }, { entries: list(step) }) }),
  plan_removed: object({ planId: string }),
  usage_update: object(
    {},
    {
      used: clearable(number),
      size: clearable(number),
      cost: clearable(object({ amount: number, currency: string })),
    },
  ),
  config_option_update: object({ configOptions }),
  available_commands_update: object({ availableCommands }),
  prompt_suggestions_update: object({ suggestions: list(object({ prompt: list(block) })) }),
  session_info_update: object({}, { title: label, updatedAt: label }),
  compaction_update: object({ compactionId: string }, { status: label, summary: blocks }),
  compaction_summary_chunk: object({ compactionId: string, content: block }),
  notice: object({ severity: withDefault(string, "info"), title: string }, described),
});

const permissionOption = object({
  optionId: string,
  name: string,
  kind: withDefault(string, "other"),
});
const subject = union("type", {
  tool_call: object({ toolCall }),
  command: object({ command: string }, { cwd: string, toolCallId: string }),
});
const titled = { title: string, ...described };
const requests = {
  "session/request_permission": object(
    { title: withDefault(string, ""), options: withDefault(list(permissionOption), []) },
    { ...described, subject },
  ),
  "elicitation/create": object(
    { message: withDefault(string, "") },
    {
      toolCallId: string,
      requestedSchema: object({}, { ...titled, properties: object({}), required: list(string) }),
    },
  ),
};

const titledChoices = list(object({ const: string, title: string }, described));
const choices = {
  enum: list(string),
  enumNames: list(string),
  oneOf: titledChoices,
  anyOf: titledChoices,
};
const bounds = {
  minimum: number,
  maximum: number,
  exclusiveMinimum: number,
  exclusiveMaximum: number,
};
const numeric = object({}, { ...titled, ...bounds, default: number });
const limits = { format: string, pattern: string, minLength: number, maxLength: number };
const field = union(
  "type",
  {
    string: object({}, { ...titled, ...choices, ...limits, default: string }),
    number: numeric,
    integer: numeric,
    boolean: object({}, { ...titled, default: boolean }),
    array: object(
      { items: object({}, choices) },
      { ...titled, default: list(string), minItems: number, maxItems: number },
    ),
  },
  () => undefined,
);

const opened = object({}, { sessionId: string, configOptions, availableCommands });
const listed = object(
  { sessionId: string, cwd: withDefault(string, ""), updatedAt: withDefault(string, "") },
  { title: string, additionalDirectories: list(string) },
);
const page = object({ sessions: withDefault(list(listed), []) }, { nextCursor: string });
const authMethod = object(
  { type: withDefault(string, "agent"), methodId: string, name: string },
  described,
);

/** The result of `session/new` or `session/resume`, and in part of `session/set_config_option`. */
export interface Opened {
  sessionId?: string;
  configOptions?: ConfigOption[];
  availableCommands?: AvailableCommand[];
}

export interface Listed {
  sessionId: string;
  cwd: string;
  updatedAt: string;
  title?: string;
  additionalDirectories?: string[];
}

export interface ListedPage {
  sessions: Listed[];
  nextCursor?: string;
}

export interface AuthMethod {
  type: string;
  methodId: string;
  name: string;
  description?: string;
}

/** Undefined for a value that lacks a field which its kind needs. */
export function readUpdate(value: unknown): PlainUpdate | undefined {
  return update(value) as PlainUpdate | undefined;
}

export function readRequest<Request extends AskMessage>(request: Request): Request {
  return { ...request, params: requests[request.method](request.params) };
}

/** Undefined for a field of a type that a later ACP adds. */
export function readField(value: unknown): FormField | undefined {
  return field(value) as FormField | undefined;
}

export function readOpened(result: object): Opened {
  return opened(result) as Opened;
}

export function readPage(result: object): ListedPage {
  return page(result) as ListedPage;
}

/** The title that the agent stored, from the result of `session/set_title`. */
export function readTitle(result: object): string | undefined {
  return (object({ title: string })(result) as { title: string } | undefined)?.title;
}

export function readAuthMethods(value: unknown): AuthMethod[] {
  return (list(authMethod)(value) ?? []) as AuthMethod[];
}
