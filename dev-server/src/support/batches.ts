import { nextTask } from "./timing.js";

/** Gathers the items of one task into one call of `run`. Each caller gets that call's result. */
export function batched<Item, Result>(
  run: (items: Item[]) => Result | Promise<Result>,
): (item: Item) => Promise<Result> {
  let items: Item[] = [];
  let result: Promise<Result> | undefined;
  return (item) => {
    items.push(item);
    return (result ??= nextTask().then(() => {
      const batch = items;
      [items, result] = [[], undefined];
      return run(batch);
    }));
  };
}
