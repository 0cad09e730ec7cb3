import { describe, expect, test } from "vitest";
import { usePostgres } from "../journal/fixtures.js";
import { expectWhole, FIRST, openTab, ran, SHORT_LEASE, startCluster } from "./harness.js";
import { hasPostgres, sql } from "./support/index.js";

const INTERRUPTED = "status: _tantra_interrupted";

/** Whole numbers from 0, with none missing or repeated. */
function expectCount(line, atLeast) {
  const numbers = line.replace("agent: ", "").trim().split(" ").map(Number);
  expect(numbers).toEqual([...numbers.keys()]);
  expect(line.startsWith(atLeast)).toBe(true);
}

describe.skipIf(!hasPostgres("the tests of failing workers"))("a tree's worker", () => {
  const postgres = usePostgres();
  const start = async () => startCluster(await postgres().createDatabase(), SHORT_LEASE);

  test("is killed mid-stream: the other ends the turn and runs the queue, unasked", async () => {
    const { store, owner, other, id } = await start();
    const tab = await openTab(owner, id, "write");
    await tab.send("count");
    await expect.poll(tab.lastLine).toMatch(/ 20 /);
    await tab.send("queued");
    const seen = tab.lastLine();
    await owner.kill();
    tab.client.disconnect();
    await expect.poll(() => ran(other)).toEqual(["queued"]);

    tab.worker = other;
    await tab.client.connect();
    await tab.settlesOn("agent: queued");
    const [prompt, counted, ...rest] = tab.lines().slice(FIRST.length);
    expect([prompt, ...rest]).toEqual([
      "user: count",
      INTERRUPTED,
      "user: queued",
      "agent: queued",
    ]);
    expectCount(counted, seen);
    await expectWhole(tab, other);
    expect(ran(owner)).toEqual(["first", "count"]);
    expect(await sql(store, "TABLE tantra_acp.workers")).toHaveLength(1);
  });

  test("is killed mid-ask: the ask is taken back, and the session goes on", async () => {
    const { owner, other, id } = await start();
    const tab = await openTab(other, id, "write");
    await tab.send("deploy");
    const ask = await tab.nextAsk();
    await owner.kill();
    await tab.settlesOn(INTERRUPTED);
    await expect.poll(() => ask.signal.aborted).toBe(true);

    await tab.send("deploy");
    (await tab.nextAsk()).respond(true);
    await tab.settlesOn("agent: deployed");
    await expectWhole(tab, other);
    expect([ran(owner), ran(other)]).toEqual([["first", "deploy"], ["deploy"]]);
  });

  test("is paused past its lease: it adds nothing when it wakes, and serves on", async () => {
    const { owner, other, id } = await start();
    const [writer, reader] = [await openTab(owner, id, "write"), await openTab(other, id)];
    await writer.send("count");
    await expect.poll(reader.lastLine).toMatch(/ 20 /);
    await writer.send("queued");
    owner.pause();
    await reader.settlesOn("agent: queued");
    const settled = reader.lines();

    const late = writer.send("late").catch((error) => error.code);
    owner.resume();
    expect(["unavailable", "writer_required"]).toContain(await late);
    await expect.poll(() => writer.view().writerReason).toBe("lost");
    await writer.claim();
    await writer.ask("again");

    expect(writer.lines()).toEqual([...settled, "user: again", "agent: again"]);
    expect(settled.at(-3)).toBe(INTERRUPTED);
    expectCount(settled.at(-4), "agent: 0 1 ");
    for (const tab of [writer, reader]) await expectWhole(tab, owner);
    expect([ran(owner), ran(other)]).toEqual([
      ["first", "count"],
      ["queued", "again"],
    ]);
  });

  test("keeps the tree through idle leases, and hands it over when it signs off", async () => {
    const { store, owner, other, id } = await start();
    const tab = await openTab(other, id, "write");
    const [{ now }] = await sql(store, "SELECT now()");
    const renewedTwice = `SELECT FROM tantra_acp.workers WHERE expires_at > $1::timestamptz + $2::interval`;
    await expect
      .poll(() => sql(store, renewedTwice, [now, `${2 * SHORT_LEASE} ms`]))
      .toHaveLength(2);
    await tab.send("hold");
    await expect.poll(tab.lastLine).toBe("agent: before ");
    await tab.send("queued");

    await owner.kill("SIGTERM");
    expect(await sql(store, "TABLE tantra_acp.workers")).toHaveLength(1);
    await tab.settlesOn("agent: queued");
    expect(tab.lines().at(-3)).toBe(INTERRUPTED);
    expect([ran(owner), ran(other)]).toEqual([["first", "hold"], ["queued"]]);
  });
});
