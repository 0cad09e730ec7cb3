// Type-checks each TypeScript block of the README and the docs as a module of its own.
import { examplesIn, manualPages, typeErrorsIn, writeModules } from "./examples.js";

const OUT = ".cache/docs";
/** A block that begins with a comment such as `// agent.ts` can be imported by the others of its page. */
const FILE_NAME = /^\/\/ (\w[\w./-]*\.tsx?)\r?\n/;

// The API reference shows declarations, which are no programs.
const pages = manualPages().filter((page) => !page.startsWith("docs/reference/api/"));
const modules = pages.flatMap((page) =>
  examplesIn(page).map(({ language, code, line }) => [
    `${page}/${FILE_NAME.exec(code)?.[1] ?? `${line}.${language}`}`,
    // Padded, so that an error's line number is the page's own.
    "\n".repeat(line) + code,
  ]),
);

const names = modules.map(([name]) => name);
const repeated = names.find((name, index) => names.indexOf(name) !== index);
if (repeated) throw new Error(`Two examples are named ${repeated}, so one would go unchecked.`);

writeModules(OUT, modules);
const errors = typeErrorsIn(OUT);
console.log(errors || `${modules.length} examples type-check.`);
process.exit(errors ? 1 : 0);
