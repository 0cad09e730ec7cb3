import { constants } from "node:os";

const SIGNALS = ["SIGTERM", "SIGINT"] as const;

/** One for each server in the process, so that the first to finish does not end the others. */
const closers = new Set<() => Promise<void>>();
let stopping = false;

/** Calls `close`, which must not reject, when the process is told to stop. Returns the way to undo that. */
export function closeOnStopSignal(close: () => Promise<void>): () => void {
  // First in line, to see the app's `once` listeners before Node removes them.
  if (closers.size === 0) for (const signal of SIGNALS) process.prependListener(signal, stop);
  closers.add(close);
  return () => {
    closers.delete(close);
    if (closers.size === 0) for (const signal of SIGNALS) process.off(signal, stop);
  };
}

function stop(signal: NodeJS.Signals): void {
  // Listening for a signal keeps Node from exiting, so that is our job unless the app listens too.
  const appListens = process.listenerCount(signal) > 1;
  // A second Ctrl-C is a person who will not wait. SIGTERM often comes twice, once through npm.
  if (stopping && signal === "SIGINT" && !appListens) process.exit(128 + constants.signals.SIGINT);
  if (stopping) return;
  stopping = true;
  void Promise.all([...closers].map((close) => close())).then(() => {
    stopping = false;
    if (!appListens) process.exit();
  });
}
