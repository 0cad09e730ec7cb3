import { execFile } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { launchOptions } from "../support/chromium.js";

export const CHECKOUT = resolve(import.meta.dirname, "../..");

export const { devDependencies, peerDependencies, version } = JSON.parse(
  readFileSync(join(CHECKOUT, "package.json"), "utf8"),
);

/** Packed once for the whole suite. */
export const TARBALL = join(CHECKOUT, `.cache/tantra-acp-${version}.tgz`);

/** What npm and vitest tell their children would tie a project to the checkout. */
export const env = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^(npm_(package|lifecycle|config_local)|VITEST|NODE_ENV)/.test(name),
  ),
);

export async function run(cwd: string, command: string, ...args: string[]): Promise<string> {
  try {
    return (await promisify(execFile)(command, args, { cwd, env })).stdout;
  } catch (error) {
    const { stdout } = error as { stdout: string };
    throw new Error(`${String(error)}\n${stdout}`, { cause: error });
  }
}

export function install(project: string, ...packages: string[]): Promise<string> {
  return run(project, "npm", "install", "--no-audit", "--no-fund", "--prefer-offline", ...packages);
}

/** The packages at the versions that this checkout is tested with. */
export function pinned(...names: string[]): string[] {
  return names.map((name) => `${name}@${devDependencies[name]}`);
}

/** A user's project, outside the checkout, with nothing installed. */
export function emptyProject(): string {
  const project = mkdtempSync(join(tmpdir(), "tantra-acp-project-"));
  const write = (name: string, text: string): void => writeFileSync(join(project, name), text);
  const compilerOptions = {
    strict: true,
    target: "es2022",
    module: "nodenext",
    jsx: "react-jsx",
    types: ["node"],
    outDir: "out",
    skipLibCheck: true,
  };
  const playwright = { testMatch: "*.spec.ts", use: { launchOptions: launchOptions() } };
  write("package.json", JSON.stringify({ private: true, type: "module" }));
  write("tsconfig.json", JSON.stringify({ compilerOptions, include: ["*.ts", "*.tsx"] }));
  write("playwright.config.js", `export default ${JSON.stringify(playwright)};`);
  cpSync(join(import.meta.dirname, "app"), project, { recursive: true });
  return project;
}

/** From now on, whatever npm or npx starts in `project` runs on Node 24. */
export async function useNode24(project: string): Promise<void> {
  // The `node` package fetches its binary in an install script, so this takes the binary's own.
  await install(project, `node-${process.platform}-${process.arch}@24`);
}
