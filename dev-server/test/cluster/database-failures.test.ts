import pg from "pg";
import { describe, expect, onTestFinished, test } from "vitest";
import { usePostgres } from "../journal/fixtures.js";
import {
  expectWhole,
  FIRST,
  LONG_LEASE,
  openTab,
  ran,
  SHORT_LEASE,
  startCluster,
} from "./harness.js";
import { hasPostgres, sql } from "./support/index.js";

describe.skipIf(!hasPostgres("the tests of a failing database"))("PostgreSQL", () => {
  const postgres = usePostgres();

  async function holdMidTurn(leaseMs) {
    const { store, owner, other, id } = await startCluster(
      await postgres().createDatabase(),
      leaseMs,
    );
    const tab = await openTab(other, id, "write");
    await tab.send("hold");
    await tab.send("queued");
    await expect.poll(tab.lastLine).toBe("agent: before ");
    onTestFinished(() => postgres().start());
    return { store, owner, other, tab };
  }

  test.each(["fast", "crash"])("restarts mid-turn (%s): the turn goes on", async (how) => {
    const { owner, other, tab } = await holdMidTurn(15_000);
    await postgres().stop(how);
    owner.release("middle");
    await expect(tab.send("refused")).rejects.toMatchObject({ code: "unavailable" });
    await postgres().start();

    await tab.settlesOn("agent: queued");
    const turns = ["user: hold", "agent: before after", "user: queued", "agent: queued"];
    expect(tab.lines()).toEqual([...FIRST, ...turns]);
    await expectWhole(tab, owner);
    expect([ran(owner), ran(other)]).toEqual([["first", "hold", "queued"], []]);
  });

  test("is down for longer than a lease: the writer is lost, and the turn interrupted", async () => {
    const { owner, other, tab } = await holdMidTurn(SHORT_LEASE);
    await postgres().stop();
    await expect.poll(() => tab.view().writerReason).toBe("lost");
    await expect.poll(() => owner.output).toContain("lease expired");
    await postgres().start();

    await tab.settlesOn("agent: queued");
    await tab.claim();
    await tab.ask("again");
    expect(tab.lines().slice(2, 5)).toEqual([
      "user: hold",
      "agent: before ",
      "status: _tantra_interrupted",
    ]);
    await expectWhole(tab, owner);
    expect([...ran(owner), ...ran(other)].toSorted((a, b) => a.localeCompare(b))).toEqual([
      "again",
      "first",
      "hold",
      "queued",
    ]);
  });

  test("loses every notification: updates come late, and whole", async () => {
    const store = await postgres().createDatabase();
    await sql(
      store,
      `CREATE FUNCTION public.pg_notify(text, text) RETURNS void LANGUAGE sql AS '';
       ALTER DATABASE ${store.split("/").at(-1)} SET search_path = public, pg_catalog`,
    );
    const [bystander, notifications] = [new pg.Client(store), []];
    bystander.on("notification", (notification) => notifications.push(notification));
    await bystander.connect();
    onTestFinished(() => bystander.end());
    await bystander.query("LISTEN tantra_acp");

    const { owner, other, id } = await startCluster(store, SHORT_LEASE);
    const tab = await openTab(other, id, "write");
    await tab.send("deploy");
    (await tab.nextAsk()).respond(true);
    await tab.settlesOn("agent: deployed");
    await expectWhole(tab, owner);
    expect([ran(owner), ran(other)]).toEqual([["first", "deploy"], []]);
    expect(notifications).toEqual([]);
  });

  test("drops the listeners mid-stream: they come back, and nothing is missed", async () => {
    const { store, owner, other, id } = await startCluster(
      await postgres().createDatabase(),
      LONG_LEASE,
    );
    const tab = await openTab(other, id, "write");
    await tab.send("count");
    await expect.poll(tab.lastLine).toMatch(/ 20 /);
    const dropped = await sql(
      store,
      `SELECT pg_terminate_backend(pid) FROM pg_stat_activity
       WHERE datname = current_database() AND query ~ '^(LISTEN|SELECT pg_notify)'`,
    );
    expect(dropped).toHaveLength(2);
    const seen = tab.cursors().length;
    await expect.poll(() => tab.cursors().length).toBeGreaterThan(seen + 200);
    await tab.client.cancel(id);
    await tab.settlesOn("status: cancelled");
    await expectWhole(tab, owner);
  });
});
