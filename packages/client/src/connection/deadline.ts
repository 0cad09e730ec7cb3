/** A timer that is later than this was held up by a busy page, or by a sleeping machine. */
const LATE_MS = 250;
/** Time enough to read the frames that arrived meanwhile. */
const EXTRA_MS = 1000;
/** In a background tab every timer is late, and a dead socket must still be found there. */
const MAX_EXTENSIONS = 3;

/**
 * Calls `expire` after `ms`, unless the result is called first. A page that was too busy to run a
 * timer was also too busy to read its socket, so only a timer that fires on time counts.
 */
export function setDeadline(ms: number, expire: () => void): () => void {
  let timer: ReturnType<typeof setTimeout>;
  function wait(delay: number, extensions: number): void {
    const due = Date.now() + delay;
    timer = setTimeout(() => {
      if (extensions > 0 && Date.now() - due > LATE_MS) wait(EXTRA_MS, extensions - 1);
      else expire();
    }, delay);
  }
  wait(ms, MAX_EXTENSIONS);
  return () => clearTimeout(timer);
}
