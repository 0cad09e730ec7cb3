// Type-checks each TypeScript block of the README and the docs as a module of its own.
import { readdirSync } from "node:fs";
import { basename } from "node:path";
import { examplesIn, typeErrorsIn, writeModules } from "./examples.js";

const OUT = ".cache/docs";

const pages = readdirSync("docs").filter((name) => name.endsWith(".md"));
const modules = ["README.md", ...pages.map((name) => `docs/${name}`)].flatMap((page) =>
  examplesIn(page).map(({ language, code, line }) => [
    // The tutorial's other files import its agent.
    page === "docs/tutorial.md" && code.startsWith("// agent.ts\n")
      ? "agent.ts"
      : `${basename(page)}.${line}.${language}`,
    // Padded, so that an error's line number is the page's own.
    "\n".repeat(line) + code,
  ]),
);

writeModules(OUT, modules);
const errors = typeErrorsIn(OUT);
console.log(errors || `${modules.length} examples type-check.`);
process.exit(errors ? 1 : 0);
