// Writes the API reference from the types of the built package, and from their doc comments.
// With --check it only compares, and prints the difference.
import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { Extractor, ExtractorConfig } from "@microsoft/api-extractor";
import { format, resolveConfig } from "prettier";
import { apiPages } from "./api-pages.js";

const REFERENCE = "docs/reference/api";
const OUT = resolve(".cache/api");
const [index, rollup, pages] = [`${OUT}/index.d.ts`, `${OUT}/rollup.d.ts`, `${OUT}/pages`];

const { exports } = JSON.parse(readFileSync("package.json", "utf8"));
const entries = Object.entries(exports)
  .filter(([, file]) => file.endsWith(".js"))
  .map(([subpath, file]) => {
    const path = subpath.replace(".", "tantra-acp");
    const page = `${subpath.slice(2).replace("/", "-")}.md`;
    return { path, file, page, namespace: path.replaceAll(/\W/g, "_") };
  });

// Each entry point becomes a namespace of one module, so a type that they share is declared once.
const namespaceOf = ({ namespace, file }) =>
  `import * as ${namespace} from "../../${file}";\nexport { ${namespace} };\n`;
rmSync(OUT, { recursive: true, force: true });
mkdirSync(pages, { recursive: true });
writeFileSync(index, entries.map(namespaceOf).join(""));

const silent = { default: { logLevel: "none" } };
const compilerOptions = { module: "nodenext", strict: true, skipLibCheck: true };
const config = ExtractorConfig.prepare({
  packageJsonFullPath: resolve("package.json"),
  configObject: {
    projectFolder: resolve(),
    mainEntryPointFilePath: index,
    newlineKind: "lf",
    compiler: { overrideTsconfig: { files: [index], compilerOptions } },
    dtsRollup: { enabled: true, untrimmedFilePath: rollup },
    messages: { extractorMessageReporting: silent, tsdocMessageReporting: silent },
  },
});
if (!Extractor.invoke(config, { localBuild: true }).succeeded) process.exit(1);

const style = { ...(await resolveConfig(index)), parser: "markdown", objectWrap: "collapse" };
for (const [page, text] of apiPages(readFileSync(rollup, "utf8"), entries)) {
  writeFileSync(`${pages}/${page}`, await format(text, style));
}

if (!process.argv.includes("--check")) {
  rmSync(REFERENCE, { recursive: true, force: true });
  cpSync(pages, REFERENCE, { recursive: true });
} else if (
  spawnSync("git", ["diff", "--no-index", REFERENCE, pages], { stdio: "inherit" }).status
) {
  console.error(
    "The public types or their comments have changed. If that is meant, run `npm run api`.",
  );
  process.exit(1);
}
