import { execFileSync, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const VERSION = "3.13";
const PACKAGES = [
  "tantra-harness==2.2.0",
  "agent-client-protocol==1.1.0",
  "uvicorn==0.58.0",
  "websockets==17.4",
];

const CACHE = fileURLToPath(new URL("../../../.cache/python/", import.meta.url));

/**
 * A Python with these packages, by default the other ACP implementations, set up under `.cache/` on first use.
 * When it cannot be had, CI fails with the cause, and anyone else gets nothing and a warning.
 *
 * @example
 * const python = findPython();
 * describe.skipIf(!python)("the Python server", () => {});
 */
export function findPython(packages = PACKAGES): string | undefined {
  // Names the finished environment, so that a broken or concurrent install is never used.
  const pointer = join(
    CACHE,
    createHash("sha256").update(packages.join()).digest("hex").slice(0, 8),
  );
  try {
    const known = existsSync(pointer) && readFileSync(pointer, "utf8");
    return known && existsSync(known) ? known : install(packages, pointer);
  } catch (cause) {
    if (process.env.CI) throw new Error(`Python ${VERSION} could not be set up`, { cause });
    console.warn(`Skipping the tests that need Python ${VERSION}: ${String(cause)}`);
    return undefined;
  }
}

function install(packages: string[], pointer: string): string {
  mkdirSync(CACHE, { recursive: true });
  const parent = mkdtempSync(join(CACHE, "env-"));
  const prefix = join(parent, "python");
  const python = join(prefix, "bin", "python");
  try {
    createEnvironment(prefix);
    // Compiling every module would take longer than the rest, and few of them are ever imported.
    run(python, "-m", "pip", "install", "--quiet", "--no-compile", ...packages);
  } catch (error) {
    rmSync(parent, { recursive: true, force: true });
    throw error;
  }
  writeFileSync(pointer, python);
  return python;
}

function createEnvironment(prefix: string): void {
  const newEnough = `import sys; sys.exit(sys.version_info < (${VERSION.replace(".", ",")}))`;
  const base = ["python3.13", "python3.14", "python3"].find((name) => works(name, "-c", newEnough));
  if (base) run(base, "-m", "venv", prefix);
  else if (works("uv", "--version")) run("uv", "venv", "--seed", "--python", VERSION, prefix);
  else if (works("micromamba", "--version")) {
    run(
      "micromamba",
      "create",
      "-qy",
      "-p",
      prefix,
      "-c",
      "conda-forge",
      `python=${VERSION}`,
      "pip",
    );
  } else throw new Error(`PATH has no Python ${VERSION} or later, no uv and no micromamba`);
}

function works(command: string, ...args: string[]): boolean {
  return spawnSync(command, args).status === 0;
}

function run(command: string, ...args: string[]): void {
  execFileSync(command, args, { stdio: "pipe", timeout: 600_000 });
}
