// `npm run bench [name…]`. A name is a file, such as `server/spawn`, or a folder, such as `client`.
import { fork } from "node:child_process";
import { once } from "node:events";
import { readdirSync, rmSync } from "node:fs";
import { arch, cpus, totalmem, type } from "node:os";
import { join, sep } from "node:path";
import { parseArgs } from "node:util";
import { buildPackage, CACHE, CHECKOUT } from "./harness/build.js";
import { record } from "./harness/record.js";
import { table, type Row, type Runs } from "./harness/rows.js";

const SUFFIX = /\.bench\.tsx?$/;
/** Only has to catch a hang. */
const TIMEOUT_MS = 600_000;

/** One process can be lucky with its memory or its compiler, so a published figure has several. */
const RECORDED_RUNS = 5;

const { values: flags, positionals: wanted } = parseArgs({
  allowPositionals: true,
  options: { profile: { type: "boolean" }, record: { type: "boolean" } },
});
if (flags.record && flags.profile) {
  console.error("--record takes no --profile, because profiling slows the work");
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

async function run(file: string, build: string): Promise<Row[] | undefined> {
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
  if (!rows) console.error(`${nameOf(file)} failed (${signal ?? `exit code ${code}`})`);
  return rows;
}

function hardware(): string {
  const cores = cpus();
  const memory = Math.round(totalmem() / 2 ** 30);
  return `${cores.length} × ${cores[0]?.model}, ${memory} GiB, ${type()} ${arch()}, Node ${process.versions.node}.`;
}

const files = selectFiles();
const build = buildPackage();
process.on("exit", () => rmSync(build, { recursive: true }));

const measured = new Map<string, Runs>(files.map((file) => [nameOf(file), []]));
// Each pass runs every file, so that the runs of one are spread over time.
for (let pass = 0; pass < (flags.record ? RECORDED_RUNS : 1); pass++) {
  for (const file of files.filter((file) => measured.has(nameOf(file)))) {
    const start = performance.now();
    const rows = await run(file, build);
    if (rows) measured.get(nameOf(file))!.push(rows);
    else measured.delete(nameOf(file));
    console.error(`${nameOf(file)} took ${Math.round((performance.now() - start) / 1000)} s`);
  }
}
if (measured.size < files.length) process.exitCode = 1;
console.log(`\n${table([...measured.values()])}\n\n${hardware()}`);
if (flags.record) record(measured, hardware());
