import { execSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CHECKOUT } from "./build.js";
import { isSteady, table, type Runs } from "./rows.js";

const PAGE = "docs/internals/performance.md";
/** `<!-- figures: server/list server/spawn -->` opens the table of those benchmarks. */
const FIGURES = /(<!-- figures: ([^>]+) -->).*?(<!-- \/figures -->)/gs;
const MACHINE = /(<!-- machine -->).*?(<!-- \/machine -->)/s;

/** Replaces each table in the docs whose benchmarks have all been measured. */
export function record(measured: Map<string, Runs>, machine: string): void {
  const path = join(CHECKOUT, PAGE);
  const unrecorded = new Set(measured.keys());
  const page = readFileSync(path, "utf8")
    .replace(MACHINE, (_, start, end) => `${start}\n\n${machine}\n\n${end}`)
    .replace(FIGURES, (old, start, list: string, end) => {
      const names = list.split(" ");
      if (!names.every((name) => measured.has(name))) return old;
      for (const name of names) unrecorded.delete(name);
      const benchmarks = names.map((name) => measured.get(name)!);
      return `${start}\n\n${table(benchmarks, isSteady)}\n\n${end}`;
    });
  writeFileSync(path, page);
  execSync(`npx prettier --write ${PAGE}`, { cwd: CHECKOUT });
  if (unrecorded.size > 0)
    throw new Error(`${PAGE} has no table that ${[...unrecorded].join(" and ")} would fill`);
}
