import { inspect as print } from "node:util";
import pg from "pg";
import { Runtime, scenario, UnavailableError } from "tantra-acp/server";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { PostgresStore } from "../../src/journal/postgres/postgres-store.js";
import { deferred } from "../../src/support/timing.js";
import { hasPostgres, PASSWORD, sql, startProxy } from "../cluster/support/index.js";
import { closing, commitOf, event, header, increment, inspect } from "./fixtures.js";
import { isAlive, times, usePostgres, write } from "./fixtures.js";

const MINUTE = 60_000;
const available = hasPostgres("the tests of a shared PostgreSQL store");

describe.skipIf(!available)("stores on one database", () => {
  const postgres = usePostgres();

  /** `a` reaches the database through a proxy, and `b` directly. */
  async function openTwo() {
    const url = await postgres().createDatabase();
    const proxy = await startProxy(url);
    const [a, b] = [
      closing(await PostgresStore.open(proxy.url)),
      closing(await PostgresStore.open(url)),
    ];
    onTestFinished(() => proxy.close());
    return { url, proxy, a, b };
  }

  const activity = (url, condition, select = "pid") =>
    sql(
      url,
      `SELECT ${select} FROM pg_stat_activity
              WHERE datname = current_database() AND pid <> pg_backend_pid() AND ${condition}`,
    );
  const lockWaits = (url, count) =>
    expect.poll(() => activity(url, "wait_event_type = 'Lock'")).toHaveLength(count);
  const expire = (url) => sql(url, "UPDATE tantra_acp.workers SET expires_at = now()");

  async function openTransaction(url, statement) {
    const client = new pg.Client(url);
    await client.connect();
    onTestFinished(() => client.end());
    await client.query(`BEGIN; ${statement}`);
    return client;
  }

  function heard(store) {
    const rootIds = [];
    store.watch(({ rootId }) => rootIds.push(rootId));
    return rootIds;
  }

  test("take turns at a tree, from its creation on, whatever the default isolation", async () => {
    const url = await postgres().createDatabase();
    await sql(
      url,
      `ALTER DATABASE ${url.split("/").at(-1)} SET default_transaction_isolation = serializable`,
    );
    const stores = await times(3, async () => closing(await PostgresStore.open(url)));
    await times(60, (n) => increment(stores[n % 3], "r"));
    expect(await stores[0].readEvents("r", 0, 100)).toHaveLength(60);
  });

  test("a commit takes three round trips, however much it holds", async () => {
    const { a, proxy } = await openTwo();
    await a.enlist("w", MINUTE);
    let trips = 0;
    proxy.intercept = (data, { server }) => {
      if (!data.includes("pg_notify")) trips++;
      server.write(data);
    };
    await a.transact("r", async (reader) => {
      await reader.isAlive("w");
      return commitOf("r", { events: [1, 2, 3].map((seq) => event("r", seq)) });
    });
    expect(trips).toBe(3);
  });

  describe("workers", () => {
    test("die when they stop renewing, for good, and leave no rows", async () => {
      const { url, a, b } = await openTwo();
      await times(3, (n) => a.enlist(`w${n}`, MINUTE));
      const lease = { workerId: "w2", lastCommit: 1 };
      await write(a, "r", { lease, headers: [header("r", { status: "running" })] });
      expect(await b.dueSessions("b")).toEqual([]);
      await expire(url);
      expect([await a.renew("w0", MINUTE), await isAlive(b, "w1")]).toEqual([false, false]);
      expect(await b.dueSessions("b")).toEqual([{ rootId: "r", sessionId: "r" }]);
      expect(await sql(url, "TABLE tantra_acp.workers")).toEqual([]);
      expect(await times(3, (n) => a.renew(`w${n}`, MINUTE))).toEqual([false, false, false]);
    });

    test("are not called dead while a renewal that came in time is still committing", async () => {
      const { url, a, b } = await openTwo();
      await a.enlist("w", MINUTE);
      await expire(url);
      const renewal = await openTransaction(
        url,
        "UPDATE tantra_acp.workers SET expires_at = 'infinity'",
      );
      const verdict = isAlive(b, "w");
      await lockWaits(url, 1);
      await renewal.query("COMMIT");
      expect(await verdict).toBe(true);
    });

    test("stay dead when the commit that found them dead is rolled back", async () => {
      const { url, a, b } = await openTwo();
      await a.enlist("w", MINUTE);
      await expire(url);
      expect(await isAlive(b, "w")).toBe(false);
      // As if the clock had been set back.
      await sql(url, "UPDATE tantra_acp.workers SET expires_at = 'infinity'");
      expect(await a.renew("w", MINUTE)).toBe(false);
    });

    test("renew on another connection when theirs has gone silent", async () => {
      const { a, proxy } = await openTwo();
      await a.enlist("w", 1000);
      await sql(proxy.url, "UPDATE tantra_acp.workers SET expires_at = 'infinity'");
      proxy.intercept = () => (proxy.intercept = undefined);
      await expect(a.renew("w", MINUTE)).rejects.toThrow(UnavailableError);
      expect(await a.renew("w", MINUTE)).toBe(true);
    });

    test("renew while every other connection is waiting", async () => {
      const { url, a } = await openTwo();
      await a.enlist("w", MINUTE);
      const blocker = await openTransaction(url, "LOCK tantra_acp.events");
      const waiting = times(30, (n) => (n % 2 ? increment(a, `r${n}`) : a.readEvents("r", 0, 1)));
      await lockWaits(url, 12);
      expect(await a.renew("w", MINUTE)).toBe(true);
      await blocker.query("ROLLBACK");
      await waiting;
    });
  });

  describe("one that stops while it holds a tree", () => {
    test("between two statements loses the lock and the commit", async () => {
      const { a, b } = await openTwo();
      await a.enlist("a", 1000);
      const [locked, resumed] = [deferred(), deferred()];
      const stalled = a.transact("r", async () => {
        locked.resolve();
        await resumed.promise;
        return commitOf("r", { revision: 99 });
      });
      await locked.promise;
      await increment(b, "r");
      resumed.resolve();
      await expect(stalled).rejects.toThrow(UnavailableError);
      expect(await b.revisions(["r"])).toEqual(new Map([["r", 1]]));
    });

    test("halfway through a large result is evicted by another's sweep", async () => {
      const { url, proxy, a, b } = await openTwo();
      await write(b, "r", { events: [event("r", 1, "x".repeat(20_000_000))] });
      await b.enlist("b", 1000);
      proxy.intercept = (data, { client, server }) => {
        if (data.includes("tantra_acp.events")) server.unpipe(client);
        server.write(data);
      };
      void inspect(a, "r", (reader) => reader.events("r", 0, 1)).catch(() => {});
      const holders = () => activity(url, "wait_event = 'ClientWrite'");
      await expect.poll(holders).toHaveLength(1);
      await expect.poll(() => b.dueSessions("b").then(holders)).toEqual([]);
      await write(b, "r", { revision: 2 });
    });

    test("halfway through a statement is evicted by another's sweep", async () => {
      const { url, proxy, a, b } = await openTwo();
      await b.enlist("b", 1000);
      await a.enlist("a", 10 * MINUTE);
      proxy.intercept = (data, { server }) =>
        server.write(data.includes("halfway") ? data.subarray(0, data.indexOf("halfway")) : data);
      const stalled = write(a, "r", { events: [event("r", 1, "halfway")] }).catch((error) => error);
      const holders = () => activity(url, "state = 'active' AND wait_event = 'ClientRead'");
      await expect.poll(holders).toHaveLength(1);
      await expect(increment(b, "r")).rejects.toThrow(UnavailableError);
      await b.dueSessions("b");
      expect(await stalled).toBeInstanceOf(UnavailableError);
      await increment(b, "r");
      expect(await b.readEvents("r", 0, 10)).toEqual([event("r", 1)]);
    });
  });

  describe("hints", () => {
    test("reach every store once, whatever else is sent on the channel", async () => {
      const { url, a, b } = await openTwo();
      const [here, there] = [heard(a), heard(b)];
      await sql(url, "NOTIFY tantra_acp; NOTIFY tantra_acp, 'null'; NOTIFY tantra_acp, '{}'");
      const input = { type: "input_queued", commandId: "c", input: { text: "hi" } };
      const events = await times(400, () => ({ ...event(crypto.randomUUID(), 1), event: input }));
      await write(a, "crowded", { events });
      await expect.poll(() => there).toEqual(["crowded"]);
      await write(b, "reply");
      await expect.poll(() => here).toEqual(["crowded", "reply"]);
    });

    test("flow again after the listening connections are dropped", async () => {
      const { url, a, b } = await openTwo();
      const there = heard(b);
      const dropped = await activity(url, "query LIKE 'LISTEN%'", "pid, pg_terminate_backend(pid)");
      expect(dropped).toHaveLength(2);
      const others = `query LIKE 'LISTEN%' AND state = 'idle' AND pid NOT IN (${dropped[0].pid}, ${dropped[1].pid})`;
      await expect.poll(() => activity(url, others)).toHaveLength(2);
      await write(a, "r");
      await expect.poll(() => there).toEqual(["r"]);
    });

    test("go out for a commit whose reply was lost", async () => {
      const { proxy, a, b } = await openTwo();
      const there = heard(b);
      proxy.intercept = (data, { client, server }) => {
        if (data.includes("COMMIT\0"))
          server
            .unpipe(client)
            .once("data", () => client.destroy())
            .resume();
        server.write(data);
      };
      await expect(write(a, "r")).rejects.toThrow(UnavailableError);
      await expect.poll(() => there).toEqual(["r"]);
      expect(await b.readHeader("r")).toBeDefined();
    });
  });

  test("an outage is UnavailableError from every method, and passes", async () => {
    const { b } = await openTwo();
    const calls = [
      () => increment(b, "r"),
      () => b.readTree("r", 0),
      () => b.readHeader("r"),
      () => b.readEvents("r", 0, 1),
      () => b.listRoots({ limit: 1 }),
      () => b.revisions(["r"]),
      () => b.dueSessions("w"),
      () => b.enlist("w", MINUTE),
      () => b.renew("w", MINUTE),
      () => b.retire("w"),
    ];
    onTestFinished(() => postgres().start());
    const interrupted = inspect(b, "r", (reader) =>
      postgres()
        .stop()
        .then(() => reader.headers()),
    );
    await expect(interrupted).rejects.toThrow(UnavailableError);
    for (const call of calls) {
      const error = await call().catch((thrown) => thrown);
      expect(error).toBeInstanceOf(UnavailableError);
      expect(print(error, { depth: null, showHidden: true })).not.toContain(PASSWORD);
    }
    await postgres().start();
    for (const call of calls) await call();
  });

  test("a statement that can never succeed is not called an outage", async () => {
    const { b } = await openTwo();
    await write(b, "r", { events: [event("r", 1)] });
    const error = await write(b, "r", { events: [event("r", 1)] }).catch((thrown) => thrown);
    expect(error).not.toBeInstanceOf(UnavailableError);
    expect(error.message).toMatch(/^PostgreSQL refused: duplicate key/);
  });

  test("a watcher of an idle tree causes no reads of it", async () => {
    const { b: store } = await openTwo();
    const runtime = new Runtime({ store, leaseMs: 900, agents: { idle: scenario(() => {}) } });
    await runtime.start();
    onTestFinished(() => runtime.close());
    const { id } = await runtime.create({ agent: "idle" });
    await new Promise((onChange) => runtime.watchTree(id, { onChange, onError: () => {} }));
    const methods = ["transact", "readTree", "readHeader", "readEvents"];
    const reads = methods.map((method) => vi.spyOn(store, method));
    const sweeps = vi.spyOn(store, "revisions");
    await expect.poll(() => sweeps.mock.calls.length).toBeGreaterThanOrEqual(3);
    expect(reads.flatMap(({ mock }) => mock.calls)).toEqual([]);
  });
});
