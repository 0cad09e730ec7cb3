import { join } from "node:path";
import { outcomeOf } from "tantra-acp/client";
import { describe, expect, test } from "vitest";
import { usePostgres } from "../journal/fixtures.js";
import { addWorker, openTab } from "./harness.js";
import { hasPostgres } from "./support/index.js";

const SCENARIO = join(import.meta.dirname, "deploy-scenario.ts");
const TURNS = 50;

describe.skipIf(!hasPostgres("the test of a rolling deploy"))("a rolling deploy", () => {
  const postgres = usePostgres();

  test("finishes every tool once, and every turn", { timeout: 180_000 }, async () => {
    const store = await postgres().createDatabase();

    const start = () => addWorker(store, undefined, SCENARIO);
    const workers = await Promise.all([start(), start(), start()]);
    const [a, b, c] = workers;
    const tabs = await Promise.all(
      Array.from({ length: TURNS }, (_, index) => openTab(index % 2 ? a : b)),
    );
    const effects = () => workers.flatMap((worker) => worker.effects);
    await Promise.all(tabs.map((tab, index) => tab.send(String(100 * (index + 1)))));
    await expect.poll(() => effects().length).toBeGreaterThanOrEqual(TURNS);

    for (const tab of tabs) tab.worker = c;
    await a.kill("SIGTERM");
    const [, d] = await Promise.all([b.kill("SIGTERM"), start()]);
    workers.push(d);

    await expect
      .poll(() => tabs.map((tab) => tab.lastLine()), { timeout: 60_000 })
      .toEqual(Array(TURNS).fill("agent: done"));
    expect(workers.map(({ output }) => output).join("")).toBe("");
    const calls = tabs.flatMap((tab) => tab.view().entries.filter(({ kind }) => kind === "tool"));
    expect(calls.map(outcomeOf)).toEqual(Array(2 * TURNS).fill("succeeded"));
    expect(effects()).toHaveLength(2 * TURNS);
    expect(new Set(effects()).size).toBe(2 * TURNS);
    expect(c.effects).not.toEqual([]);
  });
});
