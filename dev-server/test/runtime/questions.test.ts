import { expect, test, vi } from "vitest";
import { startSession, startWorker } from "./harness.js";

const NEXT = { kind: "free_text", prompt: "Which item next?" } as const;
const typed = (text) => ({ kind: "free_text", text }) as const;

/** Goes on from where its messages end, and asks in the same words until it has three items. */
const shopper = {
  durable: true,
  async run(turn) {
    while ((await turn.messages()).length <= 3) {
      await turn.emit({ type: "text_delta", text: (await turn.ask(NEXT)).text });
      await turn.emit({ type: "sample_completed" });
    }
  },
};

test("a question that a durable turn repeats is put to the user each time, through a crash", async () => {
  const { session, store, kill } = await startSession(shopper);
  await session.prompt("go");
  await session.answer(typed("tea"));
  await session.seen("ask_raised", 2);
  await kill();

  const again = await (await startWorker(shopper, { store })).open(session.id);
  await again.answer(typed("milk"));
  await again.answer(typed("bread"));
  await again.idle();
  expect(await again.texts()).toEqual(["tea", "milk", "bread"]);
  expect(await again.all("ask_raised")).toHaveLength(3);
});

test("an agent that starts from the top in each run is asked each of its questions once", async () => {
  const { session } = await startSession({
    durable: true,
    async run(turn) {
      const [first, second] = [await turn.ask(NEXT), await turn.ask(NEXT)];
      await turn.emit({ type: "text_delta", text: `${first.text} ${second.text}` });
    },
  });
  await session.prompt("go");
  await session.answer(typed("tea"));
  await session.answer(typed("milk"));
  await session.idle();
  expect(await session.texts()).toEqual(["tea milk"]);
});

test.each([true, false])(
  "a call that was denied does not run, also if its agent tries (durable: %s)",
  async (durable) => {
    const refund = vi.fn();
    const { session } = await startSession({
      durable,
      async run(turn) {
        const callId = "refund";
        if (!turn.resumed) await turn.emit({ type: "tool_call_requested", callId, name: "refund" });
        await turn.ask({ kind: "approval", title: "Refund?" }, { callId });
        await turn.runTool(callId, refund);
      },
    });
    await session.prompt("go");
    await session.answer({ kind: "approval", allow: false });
    await session.idle();
    expect(refund).not.toHaveBeenCalled();
    expect(await session.all("tool_call_completed")).toMatchObject([{ outcome: "denied" }]);
  },
);
