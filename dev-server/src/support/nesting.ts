/** Cloning and serialising recurse, and overflow the stack a few thousand levels down. */
export const MAX_NESTING = 500;

/** Whether a parsed JSON value has more than `levels` of arrays and objects inside one another. */
export function isNestedTooDeep(value: unknown, levels: number = MAX_NESTING): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levels === 0 || Object.values(value).some((item) => isNestedTooDeep(item, levels - 1));
}
