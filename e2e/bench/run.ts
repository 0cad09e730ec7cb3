// `npm run bench [name…]`. A name is a file, such as `client/reduce`, or a folder, such as `client`.
import { fork } from "node:child_process";
import { once } from "node:events";
import { readdirSync, rmSync } from "node:fs";
import { arch, cpus, totalmem, type } from "node:os";
import { join, sep } from "node:path";
import { parseArgs } from "node:util";
import { buildPackage, CACHE, CHECKOUT } from "./harness/build.js";
import { record } from "./harness/record.js";
import { table, type Row } from "./harness/rows.js";

const SUFFIX = /\.bench\.tsx?$/;
/** Only has to catch a hang. */
const TIMEOUT_MS = 600_000;

const { values: flags, positionals: wanted } = parseArgs({
  allowPositionals: true,
  options: { profile: { type: "boolean" }, record: { type: "boolean" } },
});
if (flags.record && (flags.profile || wanted.length > 0)) {
  console.error(
    "--record replaces the whole table in the docs, so it takes no name and no --profile",
  );
  process.exit(2);
}

const nameOf = (file: string): string => file.replace(SUFFIX, "").replaceAll(sep, "/");

function selectFiles(): string[] {
  const all = readdirSync(import.meta.dirname, { recursive: true, encoding: "utf8" })
    .filter((file) => SUFFIX.test(file))
    .sort();
  const named = wanted.flatMap((name) => {
    const files = all.filter((file) => `/${nameOf(file)}/`.includes(`/${name}/`));
    if (files.length > 0) return files;
    console.error(`No benchmark is called ${name}. There are: ${all.map(nameOf).join(", ")}`);
    return process.exit(2);
  });
  return wanted.length > 0 ? [...new Set(named)] : all;
}

async function run(file: string, build: string): Promise<Row[]> {
  const profile = flags.profile ? ["--cpu-prof", `--cpu-prof-dir=${join(CACHE, "profiles")}`] : [];
  const child = fork(
    join(import.meta.dirname, "harness/child.ts"),
    [join(import.meta.dirname, file)],
    {
      cwd: CHECKOUT,
      execArgv: ["--import", "tsx", "--expose-gc", ...profile],
      env: {
        ...process.env,
        NODE_ENV: "production",
        TSX_TSCONFIG_PATH: join(build, "tsconfig.json"),
      },
      // Standard output holds the table alone.
      stdio: ["ignore", process.stderr, "inherit", "ipc"],
      timeout: TIMEOUT_MS,
    },
  );
  let rows: Row[] | undefined;
  child.on("message", (message: Row[]) => (rows = message));
  const [code, signal] = await once(child, "close");
  if (rows) return rows;
  process.exitCode = 1;
  return [{ work: nameOf(file), figures: `**failed** (${signal ?? `exit code ${code}`})` }];
}

function hardware(): string {
  const cores = cpus();
  const memory = Math.round(totalmem() / 2 ** 30);
  return `${cores.length} × ${cores[0]?.model}, ${memory} GiB, ${type()} ${arch()}, Node ${process.versions.node}.`;
}

const files = selectFiles();
const build = buildPackage();
process.on("exit", () => rmSync(build, { recursive: true }));

const rows: Row[] = [];
for (const file of files) {
  const start = performance.now();
  rows.push(...(await run(file, build)));
  console.error(`${nameOf(file)} took ${Math.round((performance.now() - start) / 1000)} s`);
}
const report = `${table(rows)}\n\n${hardware()}`;
console.log(`\n${report}`);
if (flags.record && !process.exitCode) record(report);
