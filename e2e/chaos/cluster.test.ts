import { expect, onTestFinished, test } from "vitest";
import { hasPostgres } from "../../dev-server/test/cluster/support/index.js";
import { startCluster } from "./cluster.js";

test.skipIf(!hasPostgres("the chaos run on two workers"))(
  "two workers that are killed and restarted keep every promise",
  { timeout: 300_000 },
  async () => {
    const cluster = await startCluster();
    onTestFinished(() => cluster.close());
    for (const seed of [1, 2]) {
      const { failure, trace } = await cluster.runSeed(seed);
      expect(failure, `Seed ${seed}:\n${trace.join("\n")}`).toBeUndefined();
    }
    expect(cluster.kills).toBeGreaterThanOrEqual(2);
  },
);
