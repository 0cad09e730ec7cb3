/**
 * The same object, with methods whose promises are safe to drop. A call that an agent never awaits
 * rejects when its turn ends, and that must not end the process. One that is awaited still throws.
 */
export function quietIfDropped<T extends object>(
  members: T,
  onRejected: (error: unknown) => void = () => {},
): T {
  return mapPromises(members, (result) => {
    result.catch(onRejected);
    return result;
  });
}

/** The same object, with each promise that a method returns passed through `map`. */
export function mapPromises<T extends object>(
  members: T,
  map: (result: Promise<unknown>) => Promise<unknown>,
): T {
  const mapped =
    (method: Function) =>
    (...args: unknown[]): unknown => {
      const result: unknown = method(...args);
      return result instanceof Promise ? map(result) : result;
    };
  const pairs = Object.entries(members).map(([name, member]) => [
    name,
    typeof member === "function" ? mapped(member) : member,
  ]);
  return Object.fromEntries(pairs);
}
