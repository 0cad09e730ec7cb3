// Taken now, so that a wait still ends in a test that fakes the clock.
export const { setTimeout: setRealTimeout, clearTimeout: clearRealTimeout } = globalThis;

export function realSleep(ms: number): Promise<void> {
  return new Promise((resolve) => setRealTimeout(resolve, ms));
}
