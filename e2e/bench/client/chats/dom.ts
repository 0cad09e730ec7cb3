// React DOM looks for a window as it loads, so this is imported before it.
import { JSDOM } from "jsdom";

const FRAME_MS = 16;

const { window } = new JSDOM();
Object.assign(globalThis, {
  window,
  document: window.document,
  requestAnimationFrame: (draw: () => void) => setTimeout(draw, FRAME_MS),
  cancelAnimationFrame: (frame: NodeJS.Timeout) => clearTimeout(frame),
});
globalThis.navigator ??= window.navigator;
