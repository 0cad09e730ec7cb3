// Writes the public types of every entry point to one snapshot, from the built package.
// With --check it only compares, and prints the difference.
import { spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { Extractor, ExtractorConfig } from "@microsoft/api-extractor";

const SNAPSHOT = "e2e/release/public-types.md";
const OUT = resolve(".cache/api");
const [entry, report] = [`${OUT}/index.d.ts`, `${OUT}/tantra-acp.api.md`];

// Each entry point becomes a namespace of one module, so a type that they share is listed once.
const { exports } = JSON.parse(readFileSync("package.json", "utf8"));
const namespaces = Object.entries(exports)
  .filter(([, file]) => file.endsWith(".js"))
  .map(([subpath, file]) => {
    const name = subpath.replace(".", "tantra_acp").replaceAll(/\W/g, "_");
    return `import * as ${name} from "../../${file}";\nexport { ${name} };\n`;
  });
mkdirSync(OUT, { recursive: true });
writeFileSync(entry, namespaces.join(""));

const silent = { default: { logLevel: "none" } };
const compilerOptions = { module: "nodenext", strict: true, skipLibCheck: true };
const config = ExtractorConfig.prepare({
  packageJsonFullPath: resolve("package.json"),
  configObject: {
    projectFolder: resolve(),
    mainEntryPointFilePath: entry,
    newlineKind: "lf",
    compiler: { overrideTsconfig: { files: [entry], compilerOptions } },
    apiReport: {
      enabled: true,
      reportFileName: "tantra-acp",
      reportFolder: OUT,
      reportTempFolder: OUT,
      // A type that only a signature names binds us as much as an exported one.
      includeForgottenExports: true,
    },
    messages: { extractorMessageReporting: silent, tsdocMessageReporting: silent },
  },
});
if (!Extractor.invoke(config, { localBuild: true }).succeeded) process.exit(1);

const REVIEW_NOISE = /^ *\/\/ (@public|\(undocumented\)).*\n/gm;
writeFileSync(report, readFileSync(report, "utf8").replaceAll(REVIEW_NOISE, ""));

if (!process.argv.includes("--check")) copyFileSync(report, SNAPSHOT);
else if (spawnSync("git", ["diff", "--no-index", SNAPSHOT, report], { stdio: "inherit" }).status) {
  console.error("The public types have changed. If that is meant, run `npm run api` and commit.");
  process.exit(1);
}
