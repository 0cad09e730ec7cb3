import type { WireFrame } from "./control.js";
import { currentProbe } from "./fault-run/test-probe.js";

type Frame = Omit<WireFrame, "message"> & { text: string };

/** An upload would otherwise bury the rest of the log. */
const FILE_PIECE = /(?<="data":"|;base64,)[\w+/=]{200}[\w+/=]*/g;

/** All that happened between the clients and the server, in order. */
export class WireLog {
  readonly #entries: (Frame | string)[] = [];

  frame(connection: number, from: WireFrame["from"], text: string): void {
    this.#add({ connection, from, text });
  }

  note(text: string): void {
    this.#add(text);
  }

  frames(): WireFrame[] {
    return this.#entries
      .filter((entry) => typeof entry !== "string")
      .map(({ text, ...frame }) => ({ ...frame, message: parseFrame(text) }));
  }

  toString(): string {
    return this.#entries.map((entry) => `${lineOf(entry)}\n`).join("");
  }

  #add(entry: Frame | string): void {
    this.#entries.push(entry);
    currentProbe()?.output.logLine(lineOf(entry));
  }
}

function lineOf(entry: Frame | string): string {
  const line =
    typeof entry === "string"
      ? entry
      : `#${entry.connection} ${entry.from === "client" ? "-->" : "<--"} ${entry.text}`;
  return line.replace(FILE_PIECE, ({ length }) => `(${length} characters of base64)`);
}

export function parseFrame(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
