import { describe, expect, test } from "vitest";
import { AWKWARD, usePostgres } from "../journal/fixtures.js";
import { expectWhole, FIRST, LONG_LEASE, openTab, ran, startCluster } from "./harness.js";
import { hasPostgres } from "./support/index.js";

describe.skipIf(!hasPostgres("the tests of a healthy cluster"))("two workers", () => {
  const postgres = usePostgres();
  const start = async () => startCluster(await postgres().createDatabase(), LONG_LEASE);

  test("a reader on one follows a writer on the other, and can move between them", async () => {
    const { owner, other, id } = await start();
    const [writer, reader] = [await openTab(owner, id, "write"), await openTab(other, id)];
    await writer.ask(AWKWARD);
    await reader.settlesOn(`agent: ${AWKWARD}`);

    await writer.send("count");
    for (const worker of [owner, other, owner, other]) {
      const seen = reader.cursors().length;
      await expect.poll(() => reader.cursors().length).toBeGreaterThan(seen + 10);
      reader.client.disconnect();
      reader.worker = worker;
      await reader.client.connect();
    }
    await writer.client.cancel(id);
    for (const tab of [writer, reader]) {
      await tab.settlesOn("status: cancelled");
      await expectWhole(tab, owner);
    }
  });

  test("prompts, answers and cancels work from the one that does not run the tree", async () => {
    const { owner, other, id } = await start();
    const [writer, reader] = [await openTab(other, id, "write"), await openTab(owner, id)];
    await writer.send("deploy");
    (await writer.nextAsk()).respond(true);
    await reader.settlesOn("agent: deployed");

    await writer.send("hold");
    await expect.poll(reader.lastLine).toBe("agent: before ");
    const [withdrawn] = [await writer.send("withdrawn"), await writer.send("dropped")];
    await expect.poll(() => reader.view().queue).toHaveLength(2);
    expect(await writer.client.withdrawPrompt(id, withdrawn.messageId)).toBe(true);
    await expect.poll(() => reader.view().queue).toHaveLength(1);
    await writer.client.cancel(id);
    await reader.settlesOn("status: cancelled");

    await writer.ask("last");
    await expectWhole(reader, other);
    expect([ran(owner), ran(other)]).toEqual([["first", "deploy", "hold", "last"], []]);
  });

  test("so do renaming, a change of model and deletion", async () => {
    const { owner, other, id } = await start();
    const [writer, reader] = [await openTab(other, id, "write"), await openTab(owner, id)];
    await writer.client.rename(id, "Renamed");
    await expect.poll(() => reader.view().title).toBe("Renamed");
    await writer.client.setModel(id, "large");
    await expect.poll(() => reader.view().configOptions[0]?.currentValue).toBe("large");
    await writer.ask("model", "large");

    await writer.send("count");
    await expect.poll(reader.lastLine).toMatch(/^agent: 0 1 /);
    await expect(writer.client.setModel(id, "small")).rejects.toMatchObject({ code: "model_busy" });
    await writer.client.delete(id);
    await expect.poll(() => reader.errors).toMatchObject([{ message: "Session deleted" }]);
    expect((await reader.client.listSessions()).sessions).toEqual([]);
    await expect(reader.client.resume(id)).rejects.toMatchObject({ code: "not_found" });
  });

  test("a claim on one fences the writer on the other, and takes its ask along", async () => {
    const { owner, other, id } = await start();
    const [before, after] = [await openTab(owner, id, "write"), await openTab(other, id)];
    await before.send("deploy");
    const stale = await before.nextAsk();
    expect(await after.client.tryClaimWriter(id)).toBe(false);
    await after.claim();
    await expect.poll(() => before.view().writerReason).toBe("replaced");
    await expect(before.send("fenced")).rejects.toMatchObject({ code: "writer_required" });
    expect(stale.signal.aborted).toBe(true);
    (await after.nextAsk()).respond(false);
    await before.settlesOn("agent: skipped");
  });

  test("one command id sent to both at once runs once", async () => {
    const { owner, other, id } = await start();
    const tabs = [await openTab(owner, id), await openTab(other, id)];
    const texts = Array.from({ length: 10 }, (_, n) => `prompt ${n}`);
    for (const text of texts) {
      const commandId = crypto.randomUUID();
      // Each claims until its own copy is acknowledged, so that both copies reach the journal.
      const submit = async (tab) => {
        await tab.client.claimWriter(id);
        return tab.send(text, { commandId });
      };
      await Promise.all(
        tabs.map((tab) => expect.poll(() => submit(tab)).toEqual({ messageId: commandId })),
      );
    }
    await tabs[0].settlesOn("agent: prompt 9");
    const turns = texts.flatMap((text) => [`user: ${text}`, `agent: ${text}`]);
    expect(tabs[0].lines()).toEqual([...FIRST, ...turns]);
    expect([ran(owner), ran(other)]).toEqual([["first", ...texts], []]);
    await expectWhole(tabs[1], owner);
  });
});
