import { randomUUID } from "node:crypto";
import { RequestError } from "@agentclientprotocol/sdk";
import { externalAgent } from "tantra-acp/server/node";
import { expect, test } from "vitest";
import { latch, startSession } from "../runtime/harness.js";
import { inMemory } from "./in-memory.js";
import { say } from "./support.js";

/** An agent that works on "go" until `done` opens. It has been sent "go" and then a steering prompt. */
async function steered(onSteer, hello = { _meta: { steering: { supported: true } } }) {
  const [done, requests] = [latch(), []];
  const { transport, heard } = inMemory(
    async (prompt, tell) => {
      await tell(say(`On ${prompt}.`));
      if (prompt !== "go") return;
      await done.opened;
      await tell(say("Done."));
    },
    {
      hello,
      steer(params, tell) {
        requests.push(params);
        return onSteer(tell);
      },
    },
  );
  const { session, runtime } = await startSession(externalAgent({ transport, cwd: "/" }));
  await session.prompt("go");
  await session.seen("text_delta");
  await runtime.prompt(session.writer, { commandId: randomUUID(), text: "left", steer: true });
  return { session, heard, requests, done };
}

test("an agent that advertises it gets the prompt in mid-turn, and is never told it again", async () => {
  const { session, heard, requests, done } = await steered(async (tell) => {
    await tell({ ...say("left"), sessionUpdate: "user_message_chunk" });
    return { outcome: "injected" };
  });
  await expect
    .poll(() => requests)
    .toMatchObject([
      {
        prompt: [{ type: "text", text: "left" }],
        _meta: { steering: { idleBehavior: "promptRequired" } },
      },
    ]);
  done.open();
  await session.idle();
  await session.run("next");
  expect(heard.prompts).toEqual(["go", "next"]);
  expect(await session.texts()).toEqual(["On go.", "Done.", "On next."]);
  expect(await session.all("notice_raised")).toEqual([]);
});

test.each([
  ["has just finished", () => ({ outcome: "promptRequired" })],
  ["refuses", () => Promise.reject(RequestError.methodNotFound("_session/steering"))],
])("one that %s gets it as a prompt, in the same turn", async (_name, onSteer) => {
  const { session, heard, requests, done } = await steered(onSteer);
  await expect.poll(() => requests).toHaveLength(1);
  done.open();
  await session.idle();
  expect(await session.endings()).toMatchObject([{ stopReason: "completed" }]);
  await session.run("next");
  expect(heard.prompts).toEqual(["go", "left", "next"]);
  expect(await session.texts()).toEqual(["On go.", "Done.", "On left.", "On next."]);
});

test("one that does not advertise it gets it in the next turn", async () => {
  const { session, heard, requests, done } = await steered(() => ({}), {});
  done.open();
  await session.idle();
  expect([requests, heard.prompts]).toEqual([[], ["go", "left"]]);
  expect(await session.endings()).toHaveLength(2);
});
