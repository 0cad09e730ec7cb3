import { setImmediate as microtasksDone } from "node:timers/promises";
import { v4 } from "uuid";
import type { Random } from "./random.js";

const START = Date.UTC(2025, 0, 1);

/** Far more than any schedule needs: only a loop that never rests gets there. */
const MAX_TASKS = 200_000;

interface Task {
  at: number;
  run: () => void;
}

let skippedMs = 0;

/** Moves the date on, for a step that takes time in life and none here. Timers are not affected. */
export function skipTime(ms: number): void {
  skippedMs += ms;
}

/**
 * Runs `story` with the clock and every source of chance replaced, so that it takes no real time
 * and goes the same way on each run. As in a browser, microtasks drain between any two timers.
 */
export async function simulate<T>(random: Random, story: () => Promise<T>): Promise<T> {
  /** The next one is last. */
  const tasks: Task[] = [];
  let now = 0;
  skippedMs = 0;

  function setTimeout(callback: (...args: unknown[]) => void, ms = 0, ...args: unknown[]): Task {
    const task = { at: now + ms, run: () => callback(...args) };
    tasks.splice(tasks.findLastIndex(({ at }) => at > task.at) + 1, 0, task);
    return task;
  }

  function clearTimeout(task: Task): void {
    if (tasks.includes(task)) tasks.splice(tasks.indexOf(task), 1);
  }

  function fill(bytes: Uint8Array): Uint8Array {
    for (let index = 0; index < bytes.length; index++) bytes[index] = random.below(256);
    return bytes;
  }

  const restorers = [
    replace(globalThis, { setTimeout, clearTimeout, MessageChannel, Date: VirtualDate }),
    replace(performance, { now: () => now }),
    replace(Math, { random: random.next }),
    replace(crypto, {
      getRandomValues: fill,
      randomUUID: () => v4({ random: fill(new Uint8Array(16)) }),
    }),
  ];
  const strays: unknown[] = [];
  const onStray = (reason: unknown) => strays.push(reason);
  process.on("unhandledRejection", onStray);
  try {
    let over = false;
    const outcome = story().finally(() => (over = true));
    outcome.catch(() => {});
    for (let count = 0; count < MAX_TASKS; count++) {
      await microtasksDone();
      if (strays.length > 0) throw new Error("A rejection was not handled", { cause: strays[0] });
      if (over) return await outcome;
      const task = tasks.pop();
      if (!task) throw new Error("Deadlock: the story waits, and no timer is set");
      now = task.at;
      task.run();
    }
    throw new Error(`Livelock: still busy after ${MAX_TASKS} timers`);
  } finally {
    process.off("unhandledRejection", onStray);
    for (const restore of restorers) restore();
  }
}

/** As much of one as the server uses to yield to other tasks. */
class MessageChannel {
  #listener = () => {};
  readonly port1 = {
    addEventListener: (_type: string, listener: () => void) => (this.#listener = listener),
    start() {},
    close() {},
  };
  readonly port2 = { postMessage: () => setTimeout(this.#listener) };
}

class VirtualDate extends Date {
  static override now = () => START + skippedMs + performance.now();

  constructor(value: number | string = VirtualDate.now()) {
    super(value);
  }
}

function replace(target: object, members: Record<string, unknown>): () => void {
  const originals = Object.keys(members).map((name) => [name, Reflect.get(target, name)]);
  Object.assign(target, members);
  return () => Object.assign(target, Object.fromEntries(originals));
}
