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
