import { execFileSync } from "node:child_process";
import pg from "pg";
import { createAcpStore } from "tantra-acp/react";
import { expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";
import { hasPostgres, startPostgres } from "../../dev-server/test/cluster/support/index.js";
import { startCapped } from "./capped-server.js";

const linesAbout = (log: string, topic: RegExp) =>
  log.split("\n").filter((line) => topic.test(line));

test.skipIf(process.platform !== "linux")(
  "an approval that meets a full disk says so, and goes through once there is room",
  async () => {
    const { url, pid, open, log } = await startCapped();
    const limitFiles = (bytes: string) =>
      execFileSync("prlimit", [`--pid=${pid}`, `--fsize=${bytes}:`]);
    const { client, id } = await open();
    client.close();
    const store = createAcpStore({ url, webSocketFactory: (address) => new WebSocket(address) });
    onTestFinished(() => store.close());
    store.retain(id);
    const session = () => store.getState().sessions.get(id);
    store.session(id).send("deploy");
    await expect.poll(() => session()?.ask?.status).toBe("answerable");

    limitFiles("1");
    session().ask.respond(true);
    await expect.poll(() => JSON.stringify(session().notices)).toContain("unavailable");
    expect(linesAbout(log(), /is the disk full/)).toHaveLength(1);

    limitFiles("unlimited");
    await expect
      .poll(() => session().entries.at(-1), { timeout: 30_000 })
      .toMatchObject({ text: "Deployed." });
    expect(session().writer).toBe(true);
  },
);

test.skipIf(!hasPostgres("the test of exhausted connections"))(
  "PostgreSQL with no connection to spare is logged once, with the cause",
  async () => {
    const postgres = await startPostgres();
    onTestFinished(() => postgres.close());
    const store = await postgres.createDatabase();
    const { connect, log } = await startCapped({ store });
    const hogs: pg.Client[] = [];
    for (;;) {
      const hog = new pg.Client(store).on("error", () => {});
      if (
        await hog.connect().then(
          () => false,
          () => true,
        )
      )
        break;
      hogs.push(hog);
    }

    const client = await connect();
    const outcomes = await Promise.allSettled(
      Array.from({ length: 20 }, () => client.request("session/new", { cwd: "/" })),
    );
    expect(JSON.stringify(outcomes)).toContain('"code":"unavailable"');
    await expect
      .poll(() => linesAbout(log(), /out of reach/))
      .toEqual([expect.stringContaining("too many clients")]);
    await Promise.all(hogs.map((hog) => hog.end()));
    await client.newSession();
  },
);
