import { execFile, spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { createServer, type AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import pg from "pg";

/** Distinctive, so that a test can look for it in logs and errors. */
export const PASSWORD = "correct-horse-battery";

const DEBIAN = "/usr/lib/postgresql";

/** PostgreSQL will not run as root. */
const ACCOUNT = process.getuid?.() === 0 ? { uid: 65_534, gid: 65_534 } : undefined;

function findBinaries(): string | undefined {
  const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN) : [];
  const newestFirst = versions.toSorted((a, b) => Number(b) - Number(a));
  return [
    ...(process.env.PATH ?? "").split(delimiter),
    ...newestFirst.map((version) => join(DEBIAN, version, "bin")),
  ].find((directory) => ["initdb", "postgres"].every((name) => existsSync(join(directory, name))));
}

/**
 * Whether `startPostgres` can work. If not, it says that `what` is skipped,
 * or throws when TANTRA_ACP_REQUIRE_POSTGRES is set.
 *
 * @example
 * describe.skipIf(!hasPostgres("the cluster tests"))("a cluster", () => {});
 */
export function hasPostgres(what: string): boolean {
  if (findBinaries()) return true;
  const reason = `PostgreSQL is not installed (no initdb on PATH or under ${DEBIAN})`;
  if (process.env.TANTRA_ACP_REQUIRE_POSTGRES) throw new Error(`Cannot run ${what}: ${reason}`);
  process.stderr.write(`Skipped ${what}: ${reason}.\n`);
  return false;
}

export interface Postgres {
  port: number;
  /** Of the server, while it runs. */
  readonly pid: number | undefined;
  /** Creates an empty database, and returns its address. */
  createDatabase(options?: string): Promise<string>;
  /** Ends every connection. A crash skips the checkpoint, so the next start replays the log. */
  stop(how?: "fast" | "crash"): Promise<void>;
  /** Starts again on the same port, with the same data. */
  start(): Promise<void>;
  /** Stops, and removes the data. */
  close(): Promise<void>;
}

/** Starts a server of its own on loopback, in a temp dir. Only a `durable` one calls fsync. */
export async function startPostgres({ durable = false } = {}): Promise<Postgres> {
  const binaries = findBinaries();
  if (!binaries) throw new Error("PostgreSQL is not installed");
  const home = mkdtempSync(join(tmpdir(), "tantra-acp-postgres-"));
  const [data, passwordFile] = [join(home, "data"), join(home, "password")];
  writeFileSync(passwordFile, PASSWORD, { mode: 0o644 });
  if (ACCOUNT) chownSync(home, ACCOUNT.uid, ACCOUNT.gid);
  const asOwner = { ...ACCOUNT, cwd: home };
  const auth = ["--username=tantra", "--auth=scram-sha-256", `--pwfile=${passwordFile}`];
  const text = ["--encoding=UTF8", "--locale=C"];
  await promisify(execFile)(join(binaries, "initdb"), [data, "-N", ...auth, ...text], asOwner);

  const port = await freePort();
  const urlOf = (name: string) => `postgres://tantra:${PASSWORD}@127.0.0.1:${port}/${name}`;
  const flags = ["-D", data, "-h", "127.0.0.1", "-p", String(port), "-k", "", "-N", "200"];
  let server: ChildProcess | undefined;
  let databases = 0;
  const abandon = () => server?.kill("SIGQUIT");
  process.on("exit", abandon);

  const postgres: Postgres = {
    port,
    get pid() {
      return server?.pid;
    },
    async createDatabase(options = "") {
      const name = `test_${++databases}`;
      await sql(urlOf("postgres"), `CREATE DATABASE ${name} ${options}`);
      return urlOf(name);
    },
    async start() {
      server ??= await ready(
        spawn(join(binaries, "postgres"), durable ? flags : [...flags, "-F"], {
          ...asOwner,
          stdio: ["ignore", "ignore", "pipe"],
        }),
      );
    },
    async stop(how = "fast") {
      const running = server;
      server = undefined;
      if (running?.kill(how === "fast" ? "SIGINT" : "SIGQUIT")) await once(running, "exit");
    },
    async close() {
      await postgres.stop("crash");
      process.off("exit", abandon);
      rmSync(home, { recursive: true, force: true });
    },
  };
  await postgres.start();
  return postgres;
}

/** Runs one statement on a connection of its own, and returns the rows. */
export async function sql(url: string, text: string, values?: unknown[]) {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return (await client.query(text, values)).rows;
  } finally {
    await client.end();
  }
}

function ready(server: ChildProcess): Promise<ChildProcess> {
  return new Promise((resolve, reject) => {
    let log = "";
    const read = (chunk: Buffer) => {
      log += chunk.toString();
      if (!log.includes("ready to accept connections")) return;
      server.stderr?.off("data", read).resume();
      resolve(server);
    };
    server.stderr?.on("data", read);
    server.on("error", reject).on("close", () => reject(new Error(`PostgreSQL ended:\n${log}`)));
  });
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}
