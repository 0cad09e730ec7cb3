import { spawn, spawnSync } from "node:child_process";
import { chmodSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PostgresStore } from "tantra-acp/server/node";
import { describe, expect, onTestFinished, test } from "vitest";
import { closing, tempDirectory, usePostgres } from "../journal/fixtures.js";
import { freePort, hasPostgres, PASSWORD, sql } from "./support/index.js";

const hasPgBouncer = spawnSync("pgbouncer", ["--version"]).status === 0;

describe.skipIf(!hasPostgres("the tests of PostgreSQL set-ups"))("PostgreSQL", () => {
  const postgres = usePostgres();

  test("with a self-signed certificate is refused with advice that works", async () => {
    const url = await postgres().createDatabase();
    // The server makes the files, because it reads no key that another user owns.
    const openssl = "openssl req -x509 -nodes -subj /CN=db -keyout server.key -out server.crt";
    await sql(url, `COPY (SELECT WHERE false) TO PROGRAM '${openssl} 2>/dev/null'`);
    await sql(url, "ALTER SYSTEM SET ssl = on");
    await postgres().stop();
    await postgres().start();

    await expect(PostgresStore.open(`${url}?sslmode=require`)).rejects.toThrow(
      /self.signed certificate.*sslrootcert=FILE.*uselibpqcompat=true/,
    );
    const store = closing(await PostgresStore.open(`${url}?sslmode=require&uselibpqcompat=true`));
    expect(await store.listRoots({ limit: 1 })).toEqual([]);
  });

  async function behindPgBouncer(mode: string) {
    const [url, port, home] = [
      new URL(await postgres().createDatabase()),
      await freePort(),
      tempDirectory(),
    ];
    chmodSync(home, 0o755);
    writeFileSync(join(home, "users"), `"tantra" "${PASSWORD}"`);
    const settings = [
      `[databases]\n* = host=127.0.0.1 port=${url.port}`,
      `[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = ${port}\nunix_socket_dir =`,
      `auth_file = users\npool_mode = ${mode}\n`,
    ];
    writeFileSync(join(home, "settings.ini"), settings.join("\n"));
    // It will not run as root.
    const account = process.getuid?.() === 0 ? { uid: 65_534, gid: 65_534 } : {};
    const pooler = spawn("pgbouncer", ["settings.ini"], { cwd: home, stdio: "ignore", ...account });
    onTestFinished(() => void pooler.kill("SIGKILL"));
    url.port = String(port);
    await expect.poll(() => sql(url.href, "SELECT"), { interval: 50 }).toHaveLength(1);
    return url.href;
  }

  test.skipIf(!hasPgBouncer)("behind PgBouncer is refused in transaction mode only", async () => {
    await expect(PostgresStore.open(await behindPgBouncer("transaction"))).rejects.toThrow(
      /pooler in transaction mode.*pool_mode = session/,
    );
    const store = await PostgresStore.open(await behindPgBouncer("session"));
    expect(await store.listRoots({ limit: 1 })).toEqual([]);
    await store.close();
  });
});
