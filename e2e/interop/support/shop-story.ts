/** What every framework must do. Its agent has `find`, and `refund`, which needs approval. */
import { expect, test } from "vitest";
import { restart } from "../../../dev-server/test/testing/support.js";

/** The fake models repeat what they were sent: each prompt and result, and "(reply)" for their own. */
export const heard = (entries) => entries.at(-1).text.replace("Heard: ", "").split(" | ");

export function testShop(framework) {
  const open = () => framework().chatWith("shop");
  const effects = () => framework().takeEffects();

  test("text and a call show once, and the model gets each once in the next turn", async () => {
    const { turn } = await open();
    expect(await turn("héllo")).toMatchObject([{ text: "Heard: héllo", final: true }]);
    expect(await turn("find 7")).toMatchObject([
      { name: "find", rawInput: { number: 7 }, status: "completed" },
      { kind: "agent" },
    ]);
    const shipped = expect.stringContaining("order 7 has shipped");
    expect(heard(await turn("thanks"))).toEqual([
      "héllo",
      "(reply)",
      "find 7",
      "(reply)",
      shipped,
      "(reply)",
      "thanks",
    ]);
  });

  test("an approval names its call, outlives a restart, and runs the call once", async () => {
    const { acp, chat, turn } = await open();
    const entries = await turn("refund 5", async (ask) => {
      expect(ask.toolCall).toMatchObject({ name: "refund", rawInput: { number: 5 } });
      await restart(acp, chat);
      expect(await effects()).toEqual([]);
      await chat.answer("Run refund?", true);
    });
    expect(entries).toMatchObject([
      { status: "completed" },
      { text: expect.stringContaining("refunded 5") },
    ]);
    expect(heard(await turn("thanks"))).toHaveLength(5);
    expect(await effects()).toEqual([5]);
  });

  test("a denial runs nothing, and the model gets one result for the call", async () => {
    const { turn } = await open();
    const entries = await turn("refund 5", (ask) => ask.respond(false));
    expect(entries).toMatchObject([{ outcome: "denied" }, { kind: "agent" }]);
    expect(heard(await turn("thanks"))).toEqual([
      "refund 5",
      "(reply)",
      expect.stringMatching(/denied|rejected/),
      "(reply)",
      "thanks",
    ]);
    expect(await effects()).toEqual([]);
  });

  test("Stop within a reply keeps it, and the next prompt is heard", async () => {
    const { chat, turn } = await open();
    chat.send("count");
    await chat.untilSaid("One. ");
    chat.cancel();
    await chat.until({ state: { stopReason: "cancelled" } });
    expect(heard(await turn("enough"))).toEqual(["count", "(reply)", "enough"]);
  });

  test("Stop at an approval runs nothing, the next prompt is heard, and a later approval works", async () => {
    const { chat, turn } = await open();
    const stopped = await turn("refund 5", () => chat.cancel());
    expect(stopped).toMatchObject([{ outcome: "not_run" }, { stopReason: "cancelled" }]);
    const next = await turn("no, do not");
    expect(next).toHaveLength(1);
    expect(heard(next)).toEqual([
      "refund 5",
      "(reply)",
      expect.stringContaining("not run"),
      "no, do not",
    ]);
    await turn("refund 6", (ask) => ask.respond(true));
    expect(await effects()).toEqual([6]);
  });
}
