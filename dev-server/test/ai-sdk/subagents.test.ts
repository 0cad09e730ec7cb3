import { tool, ToolLoopAgent } from "ai";
import { agentTool, aiSdkAgent } from "tantra-acp/ai";
import { PublicError, replay, room, scenario } from "tantra-acp/server";
import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { call, chatWith, eventually, HANG, modelOf, promptOf, text } from "./support.js";

const description = "Finds things out";
const asks = (task, callId = "c1") => call(callId, "research", { task });

/** A parent whose model makes `calls`, and then says "Done". */
async function parentOf(child, calls = [asks("Find it")], toolOptions = {}) {
  const model = modelOf(calls, text("Done"));
  const tools = { research: agentTool(child, { description, ...toolOptions }) };
  return { model, chat: await chatWith(aiSdkAgent({ model, tools })) };
}

/** A child that asks before it runs its one tool. */
function careful() {
  const execute = vi.fn(async () => "42");
  const tools = { read: tool({ inputSchema: z.object({}), needsApproval: true, execute }) };
  const model = modelOf([text("Let me look"), call("r1", "read")], text("It is 42"));
  return { execute, model, child: aiSdkAgent({ model, tools }) };
}

const rosterOf = (chat) =>
  chat.now().roster.map(({ title, state }) => `${title} ${state?.stopReason ?? state?.state}`);
const cardsOf = (chat) =>
  chat.ofKind("tool").map(({ status, outcome, rawOutput }) => [outcome ?? status, rawOutput]);
const ANSWERED = ["user Go", 'call research {"task":"Find it"}', "text It is 42"];

describe("agentTool", () => {
  test("gives the model the child's last message, as the result of its own call", async () => {
    const { child, model: childModel } = careful();
    const { chat, model } = await parentOf(child, undefined, { title: "Researcher" });
    chat.begin("Go");
    await eventually(() => rosterOf(chat)).toEqual(["Researcher requires_action"]);
    expect(cardsOf(chat)).toEqual([["in_progress", undefined]]);
    await chat.answer("Run read?", { allow: true });
    await chat.ended();

    expect(promptOf(childModel, 0)).toEqual(["user Find it"]);
    expect(promptOf(model)).toEqual(ANSWERED);
    expect(cardsOf(chat)).toEqual([["completed", "It is 42"]]);
    expect(rosterOf(chat)).toEqual(["Researcher _tantra_finished"]);
    await chat.say("Thanks");
    expect(promptOf(model)).toEqual([...ANSWERED, "assistant Done", "user Thanks"]);
    expect(model.doStreamCalls).toHaveLength(3);
  });

  test("outlives a restart while the child waits for an approval", async () => {
    const { child, execute } = careful();
    const { chat, model } = await parentOf(child);
    chat.begin("Go");
    await chat.until({ ask: { title: "Run read?" } });
    await chat.restart();
    await chat.answer("Run read?", { allow: true });
    await chat.ended();
    expect(promptOf(model)).toEqual(ANSWERED);
    expect(execute).toHaveBeenCalledOnce();
    expect(rosterOf(chat)).toHaveLength(1);
  });

  test("outlives a restart while the child writes", async () => {
    const childModel = modelOf([HANG], text("It is 42"));
    const { chat, model } = await parentOf(aiSdkAgent({ model: childModel }));
    chat.begin("Go");
    await eventually(() => childModel.doStreamCalls.length).toBe(1);
    await chat.restart();
    await chat.ended();
    expect(promptOf(model)).toEqual(ANSWERED);
  });

  test("says that the outcome is unknown if a restart ends a child that is not durable", async () => {
    const { chat, model } = await parentOf({ run: () => new Promise(() => {}) });
    chat.begin("Go");
    await eventually(() => rosterOf(chat)).toEqual(["research running"]);
    await chat.restart();
    await chat.ended();
    expect(promptOf(model).at(-1)).toMatch(/^error-text .*outcome is unknown/);
    expect(chat.said()).toEqual(["Done"]);
  });

  test("is stopped with its child, whose approval goes, and the chat goes on", async () => {
    const { child, execute } = careful();
    const { chat, model } = await parentOf(child);
    chat.begin("Go");
    await chat.until({ ask: { title: "Run read?" } });
    void chat.session.cancel();
    await chat.ended();
    await eventually(() => rosterOf(chat)).toEqual(["research cancelled"]);
    expect(chat.now().ask).toBeFalsy();
    expect(cardsOf(chat)[0][0]).toBe("stopped");

    await chat.say("Hi");
    expect(promptOf(model).slice(2)).toEqual([expect.stringMatching(/stopped/), "user Hi"]);
    expect(execute).not.toHaveBeenCalled();
  });

  test.each([
    ["fails", () => Promise.reject(new PublicError("No index")), /^No index$/],
    ["throws a secret", () => Promise.reject(new Error("key=1")), /^The agent failed\. [^=]*$/],
    ["says nothing", async () => {}, /without an answer/],
    ["runs out of steps", async () => "max_steps", /limit of steps/],
  ])("fails the call, and not the turn, if the child %s", async (_how, run, said) => {
    const { chat, model } = await parentOf({ run });
    await chat.say("Go");
    expect(cardsOf(chat)).toEqual([["failed", expect.stringMatching(said)]]);
    expect(promptOf(model).at(-1)).toBe(`error-text ${cardsOf(chat)[0][1]}`);
    expect(chat.said()).toEqual(["Done"]);
  });

  test("runs parallel calls at once, and matches each answer to its call", async () => {
    const child = scenario(
      async (t) => {
        await t.tool({ name: t.text, approval: true, result: "ok" });
        await t.say(`About ${t.text}`);
      },
      { durable: true },
    );
    const { chat, model } = await parentOf(child, [asks("cats", "c1"), asks("dogs", "c2")]);
    chat.begin("Go");
    await eventually(() => rosterOf(chat)).toEqual(Array(2).fill("research requires_action"));
    await chat.answer("Run cats?", { allow: true });
    await eventually(() => cardsOf(chat)[0]).toEqual(["completed", "About cats"]);
    await chat.restart();
    await chat.answer("Run dogs?", { allow: true });
    await chat.ended();
    expect(promptOf(model).slice(3)).toEqual(["text About cats", "text About dogs"]);
    expect(model.doStreamCalls).toHaveLength(2);
  });

  test("starts no child for a call that is denied, and gives it an edited task", async () => {
    const model = modelOf([asks("All")], [asks("All", "c2")], text("Done"));
    const echo = scenario((t) => t.say(t.text));
    const tools = { research: agentTool(echo, { description, needsApproval: true }) };
    const chat = await chatWith(aiSdkAgent({ model, tools }, { editable: true }));
    chat.begin("Go");
    await chat.answer("Run research?", { allow: false });
    await chat.answer("Run research?", { allow: true, input: { task: "Some" } });
    await chat.ended();
    expect(cardsOf(chat)[1]).toEqual(["completed", "Some"]);
    expect(rosterOf(chat)).toHaveLength(1);
  });

  test("takes what the child gives to finish, through toModelOutput", async () => {
    const toModelOutput = ({ output }) => ({ type: "text", value: `${output.hits} hits` });
    const child = { run: (turn) => turn.finish({ hits: 3 }) };
    const { chat, model } = await parentOf(child, undefined, { toModelOutput });
    await chat.say("Go");
    expect(cardsOf(chat)).toEqual([["completed", { hits: 3 }]]);

    await chat.say("And?");
    await chat.edit("So?");
    await eventually(() => promptOf(model).at(-1)).toBe("user So?");
    expect(promptOf(model).slice(2)).toEqual(["text 3 hits", "assistant Done", "user So?"]);
    await eventually(() => rosterOf(chat)).toEqual(["research _tantra_finished"]);
  });

  test("waits for a child that waits for children of its own", async () => {
    const helper = { run: (turn) => turn.finish("42") };
    const child = {
      subagents: { helper },
      async run(turn) {
        if (turn.number === 1) await turn.spawn("helper", "Count");
        await turn.emit({ type: "text_delta", text: turn.number === 1 ? "Wait" : "It is 42" });
      },
    };
    const { chat, model } = await parentOf(child);
    await chat.say("Go");
    expect(promptOf(model)).toEqual(ANSWERED);
  });

  test("stops a child whose parent's turn has failed", async () => {
    const { child } = careful();
    const failure = {};
    const failed = new Promise((_resolve, reject) => (failure.reject = reject));
    const chat = await chatWith({
      subagents: { child },
      async run(turn) {
        await turn.emit({ type: "tool_call_requested", callId: "c", name: "research" });
        await Promise.all([turn.runInChild("c", { agent: "child", input: "Find it" }), failed]);
      },
    });
    chat.begin("Go");
    await chat.until({ ask: { title: "Run read?" } });
    failure.reject(new PublicError("Gone"));
    await eventually(() => rosterOf(chat)).toEqual(["child cancelled"]);
    await eventually(() => chat.now().ask).toBeFalsy();
  });

  test("nests, and fails the call that would go too deep", async () => {
    const child = {
      subagents: {},
      async run(turn) {
        await turn.emit({ type: "tool_call_requested", callId: "c", name: "research" });
        const { result } = await turn.runInChild("c", { agent: "child", input: "Again" });
        await turn.emit({ type: "text_delta", text: result });
      },
    };
    child.subagents = { child };
    const { chat, model } = await parentOf(child);
    await chat.say("Go");
    expect(promptOf(model).at(-1)).toMatch(/^text max depth \d+ reached$/);
  });

  test("works in a ToolLoopAgent that is a member of a room", async () => {
    const model = modelOf([asks("Find it")], text("Done"));
    const tools = { research: agentTool(careful().child, { description }) };
    const chat = await chatWith(
      room({ members: { lead: aiSdkAgent(new ToolLoopAgent({ model, tools })) } }),
    );
    chat.begin("Go");
    await chat.answer("Run read?", { allow: true });
    await chat.ended();
    expect(promptOf(model).at(-1)).toBe("text It is 42");
  });

  test("is played back from a recording, with the child's approval", async () => {
    const { chat } = await parentOf(careful().child);
    const play = async (each) => {
      each.begin("Go");
      await each.answer("Run read?", { allow: true });
      await each.ended();
      return [cardsOf(each), each.said(), rosterOf(each)];
    };
    const live = await play(chat);
    expect(await play(await chatWith(replay(await chat.acp.record(chat.id))))).toEqual(live);
  });

  test("in options that are a function needs its agent named, and says so", async () => {
    const { child } = careful();
    const model = modelOf([asks("Find it")], text("Done"));
    const options = () => ({ model, tools: { research: agentTool(child, { description }) } });
    const unnamed = await chatWith(aiSdkAgent(options));
    await unnamed.say("Go");
    expect(unnamed.logger.error.mock.calls[0][1].message).toContain(
      "subagents: { research: agent }",
    );

    const chat = await chatWith(aiSdkAgent(options, { subagents: { research: child } }));
    chat.begin("Go");
    await chat.answer("Run read?", { allow: true });
    await chat.ended();
    expect(promptOf(model)).toEqual(ANSWERED);
  });
});
