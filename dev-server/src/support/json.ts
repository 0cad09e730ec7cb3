/** Cloning and serialising recurse, and overflow the stack a few thousand levels down. */
export const MAX_NESTING = 500;

/** Whether a parsed JSON value has more than `levels` of arrays and objects inside one another. */
export function isNestedTooDeep(value: unknown, levels: number = MAX_NESTING): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levels === 0 || Object.values(value).some((item) => isNestedTooDeep(item, levels - 1));
}

/** One line with a space after each colon and comma, as the Python server writes a value. */
export function spacedJson(value: unknown): string {
  return spaced(JSON.parse(JSON.stringify(value)));
}

function spaced(value: unknown): string {
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(spaced).join(", ")}]`;
  const pairs = Object.entries(value).map(([key, item]) => `${spaced(key)}: ${spaced(item)}`);
  return `{${pairs.join(", ")}}`;
}
