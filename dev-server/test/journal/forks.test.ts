import { join } from "node:path";
import { Runtime, scenario } from "tantra-acp/server";
import { v4 } from "uuid";
import { describe, expect, onTestFinished, test } from "vitest";
import { openStore } from "../../src/serve/open-store.js";
import { hasPostgres } from "../cluster/support/index.js";
import { closing, tempDirectory, usePostgres } from "./fixtures.js";

const helper = scenario((t) => t.finish("done"));
const assistant = scenario(
  async (t) => {
    await t.say(`Heard ${t.text}`);
    if (t.turn === 1) await t.spawn("helper", "help");
  },
  { subagents: { helper } },
);

describe("the SQLite store", () => forks(async () => join(tempDirectory(), "sessions.db")));

describe.skipIf(!hasPostgres("forks on PostgreSQL"))("the PostgreSQL store", () => {
  const postgres = usePostgres();
  forks(() => postgres().createDatabase());
});

function forks(newLocation) {
  test("makes one fork of attempts that race, and of one after a restart", async () => {
    const store = closing(await openStore(await newLocation()));
    async function start() {
      const runtime = new Runtime({ agents: { assistant }, store, pacing: { wordMs: 0 } });
      onTestFinished(() => runtime.close());
      await runtime.start();
      return runtime;
    }
    const untilTurn = (id, turnCount) =>
      expect.poll(() => store.readHeader(id)).toMatchObject({ turnCount, status: "idle" });

    const first = await start();
    const { id } = await first.create({ agent: "assistant" });
    const writer = await first.claimWriter(id);
    await first.prompt(writer, { commandId: v4(), text: "a" });
    await untilTurn(id, 2);
    await first.prompt(writer, { commandId: v4(), text: "b" });
    await untilTurn(id, 3);
    const { seq } = (await first.readEvents(id)).findLast((it) => it.event.type === "turn_started");

    const command = { commandId: v4(), beforeSeq: seq, prompt: { text: "B" } };
    const [fork, rival] = await Promise.all([first.fork(id, command), first.fork(id, command)]);
    await untilTurn(fork.id, 3);
    await first.close();
    const second = await start();
    expect([rival.id, (await second.fork(id, command)).id]).toEqual([fork.id, fork.id]);

    const said = (await second.readEvents(fork.id)).flatMap(({ event }) =>
      event.type === "text_part" ? event.text : [],
    );
    expect(said).toEqual(["Heard a", "Heard B"]);
    expect((await second.readTree(fork.id)).headers[1]).toMatchObject({ finished: true });
    const versions = await second.versions(await second.header(id));
    expect(versions.map((version) => version.id)).toEqual([id, fork.id]);
  });
}
