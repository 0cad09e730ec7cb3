/** One line with a space after each colon and comma, as the Python server writes a value. */
export function spacedJson(value: unknown): string {
  return JSON.stringify(value, null, 1).replaceAll(/,\n */g, ", ").replaceAll(/\n */g, "");
}
