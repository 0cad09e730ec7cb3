import { mkdirSync, writeFileSync } from "node:fs";
import { resolve, sep } from "node:path";

/** The mode of a file that holds users' words, or a secret. */
export const OWNER_ONLY = 0o600;

const OWN_FOLDER = ".tantra-acp";

/** Creates the folders of a path that are missing, for their owner only. Ours keeps itself out of git. */
export function makePrivateFolder(path: string): void {
  mkdirSync(path, { recursive: true, mode: 0o700 });
  const parts = resolve(path).split(sep);
  const depth = parts.lastIndexOf(OWN_FOLDER) + 1;
  if (depth > 0) createFile([...parts.slice(0, depth), ".gitignore"].join(sep), "*\n");
}

/** Leaves a file that exists as it is. */
export function createFile(path: string, content = ""): void {
  try {
    writeFileSync(path, content, { flag: "wx", mode: OWNER_ONLY });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
  }
}
