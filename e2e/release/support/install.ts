import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { install } from "../../package/project.js";
import { FIXTURES, INSTALLED } from "./released.js";

/** Installs the released tarball on first use. It shares the checkout's React and `pg`. */
export default async function installRelease(): Promise<void> {
  if (existsSync(join(INSTALLED, "node_modules/tantra-acp"))) return;
  mkdirSync(INSTALLED, { recursive: true });
  writeFileSync(join(INSTALLED, "package.json"), JSON.stringify({ private: true }));
  const flags = ["--prefix=.", "--legacy-peer-deps", "--ignore-scripts"];
  await install(INSTALLED, ...flags, join(FIXTURES, "package.tgz"));
}
