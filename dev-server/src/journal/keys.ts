/**
 * A string as any database can hold and compare it: NUL and lone surrogates are escaped,
 * as they are in JSON. A UUID stays as it is.
 */
export function toKey(text: string): string {
  return JSON.stringify(text).slice(1, -1);
}

export function fromKey(key: string): string {
  return JSON.parse(`"${key}"`);
}
