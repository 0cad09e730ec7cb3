/**
 * The same object, with methods whose promises are safe to drop. A call that an agent never awaits
 * rejects when its turn ends, and that must not end the process. One that is awaited still throws.
 */
export function quietIfDropped<T extends object>(
  members: T,
  onRejected: (error: unknown) => void = () => {},
): T {
  const quiet =
    (method: Function) =>
    (...args: unknown[]): unknown => {
      const result: unknown = method(...args);
      if (result instanceof Promise) result.catch(onRejected);
      return result;
    };
  const pairs = Object.entries(members).map(([name, member]) => [
    name,
    typeof member === "function" ? quiet(member) : member,
  ]);
  return Object.fromEntries(pairs);
}
