import { isRecord } from "#rpc";

/** Gives the part of a value that fits, or undefined if the value is of no use. */
export type Shape = (value: unknown) => unknown;

type Fields = Record<string, Shape>;

export const string: Shape = (value) => (typeof value === "string" ? value : undefined);
export const number: Shape = (value) => (typeof value === "number" ? value : undefined);
export const boolean: Shape = (value) => (typeof value === "boolean" ? value : undefined);

/** For a field of an upsert, where null clears. Anywhere else null is the same as absent. */
export function clearable(shape: Shape): Shape {
  return (value) => (value === null ? null : shape(value));
}

export function withDefault(shape: Shape, fallback: unknown): Shape {
  return (value) => shape(value) ?? fallback;
}

export function either(first: Shape, second: Shape): Shape {
  return (value) => first(value) ?? second(value);
}

/** Skips the items that do not fit. */
export function list(item: Shape): Shape {
  return (value) =>
    Array.isArray(value) ? value.map(item).filter((each) => each !== undefined) : undefined;
}

/** Leaves out an optional field that does not fit, and keeps the fields that it does not know. */
export function object(required: Fields, optional: Fields = {}): Shape {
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
export function union(tag: string, variants: Fields, other = object({ [tag]: string })): Shape {
  const shapes = new Map<unknown, Shape>(Object.entries(variants));
  return (value) => (isRecord(value) ? (shapes.get(value[tag]) ?? other)(value) : undefined);
}

/** The engine trusts what is under our two names, so only the translator may write there. */
function foreignMeta(value: unknown): unknown {
  if (!isRecord(value)) return value === null ? null : undefined;
  const { tantra: _profile, "tantra-acp": _extensions, ...foreign } = value;
  return foreign;
}
