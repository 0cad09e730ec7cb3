import { strictEqual } from "node:assert";
import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { duration, figure, median, scratchFolder, size, type Row } from "../harness/index.js";
import { spawnRemote } from "./support/remote.js";
import type { WaitingServer } from "./support/waiting-server.js";

const [FEW, MANY] = [100, 10_000];
const STARTS = 15;

export default async function (): Promise<Row[]> {
  const folder = scratchFolder();
  const files = { few: join(folder, "few.db"), many: join(folder, "many.db") };
  const server = await spawnRemote<WaitingServer>("waiting-server.ts");

  async function heapWith(total: number, already: number): Promise<number> {
    await server.call("start", files.many);
    await server.call("addWaiting", total - already);
    const heap = await server.call("heapUsed");
    // A server that lost them would be small too.
    strictEqual(await server.call("countDeadlines"), total);
    await server.call("stop");
    return heap;
  }
  const heapOfFew = await heapWith(FEW, 0);
  copyFileSync(files.many, files.few);
  const heapOfMany = await heapWith(MANY, FEW);

  const starts = { few: [] as number[], many: [] as number[] };
  for (let round = 1; round <= STARTS; round++) {
    for (const side of ["few", "many"] as const) {
      starts[side].push(await server.call("start", files[side]));
      // A start that lost the approvals would be quick too.
      if (round === STARTS) strictEqual(await server.call("allowNewest"), "turn_completed");
      await server.call("stop");
    }
  }
  await server.stop();

  const [startOfFew, startOfMany] = [median(starts.few), median(starts.many)];
  return [
    {
      work: `The server's heap with ${figure(MANY)} approvals waiting, against ${FEW}`,
      figures: `${size(heapOfMany)}; with ${FEW}, ${size(heapOfFew)}`,
      result: heapOfMany / heapOfFew,
      target: { atMost: 1.2 },
    },
    {
      work: `Start-up with ${figure(MANY)} approvals waiting, against ${FEW}`,
      figures: `${duration(startOfMany)}; with ${FEW}, ${duration(startOfFew)}`,
      result: startOfMany / startOfFew,
      target: { atMost: 2 },
    },
  ];
}
