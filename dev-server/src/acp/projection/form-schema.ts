import { choicesOf, type FormField, type FormSchema } from "#protocol";

/**
 * A form in the one spelling that ACP's schema allows. Agents may write the same thing in other
 * ways that JSON Schema has, and an official client refuses the whole request for one of those.
 */
export function strictForm(schema: FormSchema): FormSchema {
  const fields = Object.entries(schema.properties);
  return {
    ...schema,
    properties: Object.fromEntries(fields.map(([name, field]) => [name, strictField(field)])),
    required: schema.required?.filter((name) => Object.hasOwn(schema.properties, name)),
  };
}

function strictField(field: FormField): FormField {
  const { enum: _enum, enumNames: _names, oneOf: _oneOf, anyOf: _anyOf, items, ...rest } = field;
  const { type, minimum, maximum } = field;
  const { enum: values, enumNames, oneOf, anyOf } = (type === "array" ? items : field) ?? {};
  const titled = (oneOf ?? anyOf ?? enumNames) && choicesOf(field);
  if (type === "array")
    return { ...rest, items: titled ? { anyOf: titled } : { type: "string", enum: values } };
  if (type === "string") return { ...rest, ...(titled ? { oneOf: titled } : { enum: values }) };
  if (type !== "integer") return rest;
  return {
    ...rest,
    minimum: minimum && Math.ceil(minimum),
    maximum: maximum && Math.floor(maximum),
  };
}
