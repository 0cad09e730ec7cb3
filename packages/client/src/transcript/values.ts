import { isTextBlock, type ContentBlock } from "#protocol";

/** Whether two JSON values are equal. */
export function same(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (!isObject(a) || !isObject(b) || Array.isArray(a) !== Array.isArray(b)) return false;
  const keys = Object.keys(a);
  return (
    keys.length === Object.keys(b).length &&
    keys.every((key) => Object.hasOwn(b, key) && same(a[key], b[key]))
  );
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}

/** ACP's rule for a field of an upsert: absent keeps the value, and null clears it. */
export function patched<Value>(sent: Value | null | undefined, kept?: Value | null): Value | null {
  return (sent === undefined ? kept : sent) ?? null;
}

/** A list that was cleared, or is no list, is empty. */
export function listOf<Item>(list: Item[] | null | undefined): Item[] {
  return Array.isArray(list) ? list : [];
}

export function textOf(block: ContentBlock | undefined): string {
  return block && isTextBlock(block) ? block.text : "";
}

export function joinText(blocks: ContentBlock[] | null, separator: string): string {
  return listOf(blocks).map(textOf).filter(Boolean).join(separator);
}
