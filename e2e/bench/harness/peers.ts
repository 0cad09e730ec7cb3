import { execSync } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { CACHE } from "./build.js";

const VERSIONS = { "@ai-sdk/react": "3.0.328", "use-acp": "0.2.6" };

export type Peer = keyof typeof VERSIONS;

/** Installs a peer on first use, and returns the path of a module that re-exports it. */
export function peerEntry(name: Peer): string {
  const folder = join(CACHE, "peers", `${name}@${VERSIONS[name]}`);
  const entry = join(folder, "entry.js");
  if (existsSync(entry)) return entry;

  mkdirSync(folder, { recursive: true });
  const manifest = { private: true, type: "module", dependencies: { [name]: VERSIONS[name] } };
  writeFileSync(join(folder, "package.json"), JSON.stringify(manifest));
  // With no peer dependencies of its own, it renders with the checkout's React, as we do.
  execSync("npm install --prefix . --legacy-peer-deps --ignore-scripts --no-audit --no-fund", {
    cwd: folder,
  });
  writeFileSync(entry, `export * from "${name}";\n`);
  return entry;
}

/** A peer is absent when the checkout is type-checked, so the caller declares what it uses. */
export function importPeer<Module>(name: Peer): Promise<Module> {
  return import(pathToFileURL(peerEntry(name)).href);
}
