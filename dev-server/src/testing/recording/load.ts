import { readFile } from "node:fs/promises";
import type { Agent } from "../../runtime/index.js";
import { messageOf } from "../../support/logger.js";
import { parseRecording } from "./format.js";
import { playerOf } from "./replay.js";

export function isRecordingFile(file: string): boolean {
  return /\.json$/i.test(file);
}

export async function loadRecording(file: string): Promise<Agent> {
  try {
    return playerOf(parseRecording(await readFile(file, "utf8")));
  } catch (cause) {
    const missing = (cause as NodeJS.ErrnoException).code === "ENOENT";
    const reason = missing ? "there is no such file" : messageOf(cause);
    throw new Error(`Cannot load ${file}: ${reason}`, { cause });
  }
}
