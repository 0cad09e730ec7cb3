// Turns the TypeScript blocks of Markdown pages into modules, and type-checks them.
import { spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, relative } from "node:path";

const BLOCK = /^```(tsx?)\r?\n([^]*?)^```/gm;

/** The README and every page under docs/. */
export const manualPages = () => [
  "README.md",
  ...readdirSync("docs", { recursive: true })
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name.replaceAll("\\", "/")}`),
];

/** Each block of a page, with the number of its line and the heading that it stands under. */
export function examplesIn(page) {
  const text = readFileSync(page, "utf8");
  return Array.from(text.matchAll(BLOCK), ({ 1: language, 2: code, index }) => {
    const above = text.slice(0, index).split("\n");
    const heading = above.findLast((line) => line.startsWith("#"))?.replace(/^#+ /, "");
    return { language, code, line: above.length, heading };
  });
}

/** Replaces `folder` with these modules, given as a map from file name to code. */
export function writeModules(folder, modules) {
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  for (const [name, code] of modules) {
    mkdirSync(dirname(`${folder}/${name}`), { recursive: true });
    writeFileSync(`${folder}/${name}`, `${code}export {};\n`);
  }
  const compilerOptions = {
    noEmit: true,
    module: "esnext",
    moduleResolution: "bundler",
    types: ["node", "vite/client"],
  };
  const base = relative(folder, "tsconfig.base.json");
  writeFileSync(`${folder}/tsconfig.json`, JSON.stringify({ extends: base, compilerOptions }));
}

/** The compiler's complaints about the modules in `folder`. Empty if it has none. */
export function typeErrorsIn(folder) {
  const { status, stdout, stderr } = spawnSync(`tsc -p "${folder}"`, { shell: true });
  return status === 0 ? "" : `tsc failed:\n${String(stdout)}${String(stderr)}`;
}
