// Type-checks each TypeScript block of the README and the docs as a module of its own.
import { examplesIn, manualPages, typeErrorsIn, writeModules } from "./examples.js";

const OUT = ".cache/docs";

// The API reference shows declarations, which are no programs.
const pages = manualPages().filter((page) => !page.startsWith("docs/reference/api/"));
const modules = pages.flatMap((page) =>
  examplesIn(page).map(({ language, code, line }) => [
    // The tutorial's other files import its agent.
    page.endsWith("/tutorial.md") && code.startsWith("// agent.ts\n")
      ? "agent.ts"
      : `${page.replaceAll("/", ".")}.${line}.${language}`,
    // Padded, so that an error's line number is the page's own.
    "\n".repeat(line) + code,
  ]),
);

writeModules(OUT, modules);
const errors = typeErrorsIn(OUT);
console.log(errors || `${modules.length} examples type-check.`);
process.exit(errors ? 1 : 0);
