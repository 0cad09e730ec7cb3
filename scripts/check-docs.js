// Type-checks each TypeScript block of the README and the docs as a module of its own.
import { spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename } from "node:path";

const OUT = ".cache/docs";
const BLOCK = /^```(tsx?)\r?\n([^]*?)^```/gm;

rmSync(OUT, { recursive: true, force: true });
mkdirSync(OUT, { recursive: true });

const pages = readdirSync("docs").filter((name) => name.endsWith(".md"));
let count = 0;
for (const page of ["README.md", ...pages.map((name) => `docs/${name}`)]) {
  const text = readFileSync(page, "utf8");
  for (const { 1: language, 2: code, index } of text.matchAll(BLOCK)) {
    // Padded, so that an error's line number is the page's own.
    const line = text.slice(0, index).split("\n").length;
    writeFileSync(
      `${OUT}/${basename(page)}.${line}.${language}`,
      `${"\n".repeat(line)}${code}export {};\n`,
    );
    count++;
  }
}

const compilerOptions = {
  noEmit: true,
  module: "esnext",
  moduleResolution: "bundler",
  types: ["node", "vite/client"],
};
writeFileSync(
  `${OUT}/tsconfig.json`,
  JSON.stringify({ extends: "../../tsconfig.base.json", compilerOptions }),
);

const { status } = spawnSync(`tsc -p ${OUT}`, { shell: true, stdio: "inherit" });
if (status === 0) console.log(`${count} examples type-check.`);
process.exit(status ?? 1);
