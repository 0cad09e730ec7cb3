import { execSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CHECKOUT } from "./build.js";

const PAGE = "docs/internals/performance.md";
const FIGURES = /(?<=<!-- figures -->\n).*(?=<!-- \/figures -->)/s;

/** Puts a run's report in the docs, in place of the one there. */
export function record(report: string): void {
  const path = join(CHECKOUT, PAGE);
  const page = readFileSync(path, "utf8");
  if (!FIGURES.test(page)) throw new Error(`${PAGE} has lost its <!-- figures --> markers`);
  writeFileSync(
    path,
    page.replace(FIGURES, () => `\n${report}\n\n`),
  );
  execSync(`npx prettier --write ${PAGE}`, { cwd: CHECKOUT });
}
