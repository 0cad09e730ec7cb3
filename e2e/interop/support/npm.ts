import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";

const CACHE = join(import.meta.dirname, "../../../.cache/npm");

/**
 * A `node_modules` with these packages and without their peers, set up under `.cache/` on first use.
 * When it cannot be had, CI fails with the cause, and anyone else gets nothing and a warning.
 */
export function findModules(packages: string[]): string | undefined {
  const name = createHash("sha256").update(packages.join()).digest("hex").slice(0, 8);
  const folder = join(CACHE, name);
  try {
    if (!existsSync(folder)) install(packages, folder);
    return join(folder, "node_modules");
  } catch (cause) {
    if (process.env.CI) throw new Error(`${packages[0]} could not be installed`, { cause });
    console.warn(`Skipping the tests that need ${packages[0]}: ${String(cause)}`);
    return undefined;
  }
}

/** The folder gets its name last, so that a broken install is never used. */
function install(packages: string[], folder: string): void {
  mkdirSync(CACHE, { recursive: true });
  const unfinished = mkdtempSync(`${folder}-`);
  const flags = ["--ignore-scripts", "--legacy-peer-deps", "--no-audit", "--no-fund"];
  try {
    execFileSync("npm", ["install", "--prefix", unfinished, ...flags, ...packages], {
      stdio: "pipe",
      timeout: 600_000,
    });
    renameSync(unfinished, folder);
  } finally {
    rmSync(unfinished, { recursive: true, force: true });
  }
}
