import { existsSync, readFileSync } from "node:fs";

const FOLDER = new URL("../../../../shared/recordings/", import.meta.url);

/**
 * Frames that other people's programs sent. They are not ours to publish, so they live beside the
 * repository, and a checkout without them skips their tests and says so, in CI too.
 */
export function readRecording(name: string): string | undefined {
  const file = new URL(name, FOLDER);
  if (existsSync(file)) return readFileSync(file, "utf8");
  process.stderr.write(`Skipping the tests of ${name}: it is not in ../shared/recordings.\n`);
  return undefined;
}
