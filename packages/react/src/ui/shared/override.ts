/** A spread in which `undefined` changes nothing, as it does for a prop. */
export function override<Values extends object>(
  base: Values,
  changes: Partial<Values> = {},
): Values {
  const given = Object.entries(changes).filter(([, value]) => value !== undefined);
  return { ...base, ...Object.fromEntries(given) };
}
