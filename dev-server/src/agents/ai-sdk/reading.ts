/** Tells whether a tool would still read a call's input as it did when the approval was asked for. */
import { asSchema, type Tool } from "ai";
import { v4 } from "uuid";
import type { CallRecord } from "../../runtime/index.js";
import { fingerprint } from "../../support/ids.js";
import type { Run } from "./options.js";

/** Names objects of this process, so that a later run can tell whether it has the same ones. */
const instances = new WeakMap<object, string>();

/** The `reading` of a call's approval. It is the stored one, unless the tool has changed. */
export async function readingOf(
  { turn, options }: Run,
  { callId, name, input: current, approval, client }: CallRecord,
  version: string | undefined,
): Promise<string | undefined> {
  const tool = options.tools?.[name];
  const earlier = approval?.reading;
  const hasBegun = client || turn.session.turn?.childCalls?.some((call) => call.callId === callId);
  // An approval that an earlier release stored has nothing to compare with.
  if (!tool || hasBegun || (approval && !earlier)) return earlier;
  // The user may have edited the input since, and that is no change of the tool.
  const input = approval?.firstInput ?? current ?? {};
  const [fields, values] = await Promise.all([
    describedAs(tool, input, version),
    parsedAs(tool, input),
  ]);
  // The call fails where it would run, so there is nothing to ask about again.
  if (values === undefined) return earlier;
  const schema = instanceOf(tool.inputSchema ?? tool);
  const [oldFields, oldValues, oldSchema] = earlier?.split(" ") ?? [];
  // A default such as the time of day differs at each run. It is no change if the schema is the very same object.
  const isSame = fields === oldFields && (values === oldValues || schema === oldSchema);
  return isSame ? earlier : [fields, values, schema].join(" ");
}

function instanceOf(object: object): string {
  if (!instances.has(object)) instances.set(object, v4());
  return instances.get(object)!;
}

/** What the schema says of the fields that the input has: "in cents", where it said "in dollars". */
async function describedAs(
  { inputSchema }: Tool,
  input: unknown,
  version?: string,
): Promise<string> {
  const { properties = {} } = await asSchema(inputSchema).jsonSchema;
  const given = Object.keys(Object(input)).toSorted();
  const described = given.map((key) => Object.hasOwn(properties, key) && properties[key]);
  const withoutDefaults = JSON.stringify(described, (key, value) =>
    key === "default" ? undefined : value,
  );
  return fingerprint([withoutDefaults, version]);
}

/** What `execute` would be given, after defaults and transforms. Nothing, if it is not valid. */
async function parsedAs({ inputSchema }: Tool, input: unknown): Promise<string | undefined> {
  const { validate } = asSchema(inputSchema);
  if (!validate) return fingerprint([steadyPart(input, input)]);
  try {
    const first = await validate(structuredClone(input));
    const second = await validate(structuredClone(input));
    if (!first.success || !second.success) return undefined;
    return fingerprint([steadyPart(first.value, second.value)]);
  } catch {
    return undefined;
  }
}

/** A value as JSON, without what differs from one parse to the next, such as a random id. */
function steadyPart(first: unknown, second: unknown): unknown {
  const [a, b] = [plain(first), plain(second)];
  if (typeof a !== "object" || a === null) return Object.is(a, b) ? a : "varies";
  return Object.entries(a)
    .filter(([, value]) => value !== undefined)
    .toSorted(([one], [other]) => (one < other ? -1 : 1))
    .map(([key, value]) => [key, steadyPart(value, Object(b)[key])]);
}

function plain(value: unknown): unknown {
  if (typeof value === "bigint") return `${value}n`;
  if (value instanceof Map || value instanceof Set) return [...value];
  return typeof Object(value).toJSON === "function" ? Object(value).toJSON() : value;
}
