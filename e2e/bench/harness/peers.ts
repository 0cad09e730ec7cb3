import { execSync } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CACHE } from "./build.js";

const VERSIONS = {
  "@ai-sdk/react": "4.0.192",
  "@assistant-ui/react": "0.15.37",
  streamdown: "2.8.3",
  "use-acp": "0.2.6",
};

const TAILWIND = { "@tailwindcss/vite": "4.3.5", tailwindcss: "4.3.5" };

/** What a peer's docs have you install beside it. */
const COMPANIONS: Partial<Record<Peer, Record<string, string>>> = {
  "@assistant-ui/react": {
    "@assistant-ui/react-streamdown": "0.3.16",
    "@tanstack/react-virtual": "3.15.4",
    "@streamdown/code": "2.0.0",
    ...TAILWIND,
  },
  streamdown: { "@streamdown/code": "2.0.0", ...TAILWIND },
};

export type Peer = keyof typeof VERSIONS;

/** Installs a peer on first use, and returns the path of a module that re-exports it. */
export function peerEntry(name: Peer): string {
  const folder = join(CACHE, "peers", `${name}@${VERSIONS[name]}`);
  const entry = join(folder, "entry.js");
  if (existsSync(entry)) return entry;

  mkdirSync(folder, { recursive: true });
  const dependencies = { [name]: VERSIONS[name], ...COMPANIONS[name] };
  const manifest = { private: true, type: "module", dependencies };
  writeFileSync(join(folder, "package.json"), JSON.stringify(manifest));
  // With no peer dependencies of its own, it renders with the checkout's React, as we do.
  execSync("npm install --prefix . --legacy-peer-deps --ignore-scripts --no-audit --no-fund", {
    cwd: folder,
  });
  writeFileSync(entry, `export * from "${name}";\n`);
  return entry;
}
