import { createRequire } from "node:module";
import { Ajv2020 } from "ajv/dist/2020.js";

const schema = createRequire(import.meta.url)("@agentclientprotocol/sdk/schema/v2/schema.json");
const unstable = createRequire(import.meta.url)(
  "@agentclientprotocol/sdk/schema/v2/schema.unstable.json",
);
const ajv = new Ajv2020({
  strict: false,
  validateFormats: false,
  inlineRefs: false,
  validateSchema: false,
  code: { optimize: false },
}).addSchema(schema, "acp");

// The schema lets any unknown kind through, and a misspelt kind would be one.
const KINDS = new Set(
  unstable.$defs.SessionUpdate.anyOf.map((kind) => kind.properties.sessionUpdate.const),
);

/** How a server's message breaks the official v2 schema. A response needs its request's method. */
export function violationsOf(message, method?: string): string[] {
  const result = "result" in message && method && schema["x-methods"].agent[method]?.result;
  const kind = message.params?.update?.sessionUpdate;
  return [
    ...check("#agentToClient", message),
    ...(result ? check(result, message.result) : []),
    ...(kind && !KINDS.has(kind) && !kind.startsWith("_") ? [`unknown update kind ${kind}`] : []),
  ];
}

function check(ref: string, value): string[] {
  const validate = ajv.getSchema(`acp${ref}`)!;
  return validate(value) ? [] : [`${JSON.stringify(value)}: ${ajv.errorsText(validate.errors)}`];
}
