import { tool } from "ai";
import { aiSdkAgent } from "tantra-acp/ai";
import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { anthropic, google, PNG, raw, serve, thought, calling, words } from "./providers.js";
import { chatWith, eventually } from "./support.js";

const toolOf = (execute, more) => tool({ inputSchema: z.looseObject({}), execute, ...more });
const file = (name, type, content = Buffer.from(PNG, "base64")) => ({
  files: [new File([content], name, { type })],
});
const isSummary = (body) => JSON.stringify(body).includes("Summarise the conversation");
const lastSent = ({ taken }) => JSON.stringify(taken.at(-1).messages);
const errorOf = (chat) => chat.now().state.error?.message;

/** Gemini, which blocks a prompt where there is no answer. */
const gemini = {
  ...google,
  events: (answer, id) =>
    answer.length > 0
      ? google.events(answer, id)
      : [{ promptFeedback: { blockReason: "PROHIBITED_CONTENT" } }],
};

/** What Anthropic's documentation says that it refuses. Its thinking is bound to the system prompt. */
function refusalOf(body, { maxCharacters = 20_000 }, systemOfThoughts) {
  const blocks = anthropic.itemsOf(body);
  for (const { type, text, source, id, signature } of blocks) {
    if (type === "text" && !text.trim()) return "text content blocks must contain non-whitespace";
    if (type === "text" && text.includes("Forbidden")) return "Invalid request";
    if (type === "image" && source.media_type !== "image/png") return "Unsupported media_type";
    if (type === "tool_use" && !/^[\w-]+$/.test(id)) return "id: String should match pattern";
    const bound = signature && systemOfThoughts[Number.parseInt(signature.slice(1))];
    if (bound && bound !== JSON.stringify(body.system)) return "Invalid signature in thinking";
  }
  return JSON.stringify(body.messages).length > maxCharacters && "prompt is too long";
}

/** A chat with a strict Claude, which gives `answers` and then "Ok.". */
async function chatOf({ answers = [], options = {}, settings, server: more, ...rules } = {}) {
  const systems = [];
  const server = await serve(anthropic, (body, number) => {
    const refusal = rules.refusal?.(body) ?? refusalOf(body, rules, systems);
    if (refusal) return { refusal, status: rules.status };
    systems[number] = JSON.stringify(body.system);
    return isSummary(body) ? [words("They talked.")] : (answers.shift() ?? [words("Ok.")]);
  });
  const { model } = server;
  const given = (turn) => ({ model, ...(typeof options === "function" ? options(turn) : options) });
  return { server, chat: await chatWith(aiSdkAgent(given, settings), more) };
}

/** The next plain prompt is answered at the first try, also after a restart. */
async function expectAlive({ chat, server }) {
  await chat.restart();
  const before = server.requests.length;
  await chat.say("hi");
  expect([chat.now().state.stopReason, chat.said().at(-1)]).toEqual(["end_turn", "Ok."]);
  expect(server.requests.length - before).toBe(1);
}

describe("a file that the provider refuses", () => {
  test.each([
    ["logo.svg", "image/svg+xml", "<svg/>"],
    ["rows.csv", "text/csv", "a,b\n".repeat(10_000)],
  ])(
    "(%s) is left out with a notice, and the files before it stay",
    async (name, type, content) => {
      const world = await chatOf();
      const { chat, server } = world;
      await chat.say("One", file("good.png", "image/png"));
      await chat.say("Two", file(name, type, content));
      expect(chat.said()).toEqual(["Ok.", "Ok."]);
      expect(chat.now().notices).toMatchObject([
        { message: "Files were left out", description: expect.stringContaining(`take ${name}.`) },
      ]);
      await expectAlive(world);
      expect(lastSent(server)).toContain(PNG);
      expect(lastSent(server)).toContain(`${name}\\" is left out`);
    },
  );

  test("is left out if its base64 is bad", async () => {
    const world = await chatOf();
    await world.chat.say([{ type: "image", mimeType: "image/png", data: "not base64!" }]);
    expect(world.chat.notices()).toEqual(["Files were left out"]);
    await expectAlive(world);
  });

  test("with a 500 costs one turn, and not the next", async () => {
    const world = await chatOf({ status: 500, options: { maxRetries: 0 } });
    await world.chat.say("One", file("logo.svg", "image/svg+xml", "<svg/>"));
    expect(errorOf(world.chat)).toMatch(/could not answer/);
    await world.chat.say("Two");
    expect(world.chat.said()).toEqual(["Ok."]);
    await expectAlive(world);
  });
});

test("a request carries the newest files that fit, and a prompt whose own do not fit fails", async () => {
  const world = await chatOf({ settings: { maxRequestFileBytes: 10 } });
  const { chat, server } = world;
  await chat.say("One", file("a.txt", "text/plain", "first"));
  await chat.say("Two", file("huge.txt", "text/plain", "far too long"));
  expect(errorOf(chat)).toMatch(/Send fewer or smaller files/);
  await chat.say("Three", file("b.txt", "text/plain", "second"));
  expect(chat.now().notices).toMatchObject([
    { description: expect.stringContaining("sees a.txt.") },
  ]);
  await expectAlive(world);
  expect(lastSent(server).match(/first|far too|second/g)).toEqual(["second"]);
});

describe("an answer that the provider does not take back", () => {
  test.each([
    ["a blank text", [words("\n\n")]],
    [
      "another provider's id",
      [raw({ type: "tool_use", id: "fn.look:0", name: "look", input: {} })],
    ],
  ])("is made plain: %s", async (_what, answer) => {
    const look = vi.fn(() => "found");
    const world = await chatOf({ answers: [answer], options: { tools: { look: toolOf(look) } } });
    await world.chat.say("One");
    await world.chat.say("Two");
    await expectAlive(world);
    expect(lastSent(world.server).includes("found")).toBe(look.mock.calls.length === 1);
  });

  test("loses its reasoning when the system prompt changes, with one notice", async () => {
    const answers = ["A", "B", "C"].map((letter) => [thought, words(letter)]);
    const { chat, server } = await chatOf({
      answers,
      options: ({ number }) => ({ system: `Day ${number}` }),
    });
    for (const prompt of ["One", "Two", "Three"]) await chat.say(prompt);
    expect(chat.said()).toEqual(["A", "B", "C"]);
    expect(chat.notices()).toEqual(["Some of the model's earlier output was left out"]);
    expect(anthropic.itemsOf(server.taken.at(-1)).map(({ text }) => text)).toEqual([
      "One",
      "A",
      "Two",
      "B",
      "Three",
    ]);
  });
});

test("a result that is too long is shortened, and its tool does not run again", async () => {
  const read = vi.fn(() => "x".repeat(50_000));
  const world = await chatOf({
    answers: [[calling("read")]],
    options: { tools: { read: toolOf(read) } },
  });
  await world.chat.say("One");
  expect(world.chat.notices()).toEqual(["A tool's result was shortened"]);
  expect(world.chat.ofKind("tool")[0].rawOutput).toHaveLength(50_000);
  await expectAlive(world);
  expect(read).toHaveBeenCalledOnce();
});

describe("a prompt that is itself the cause", () => {
  test.each(["Forbidden words", "long ".repeat(5000)])(
    "fails in words, and is left out (%#)",
    async (prompt) => {
      const world = await chatOf();
      await world.chat.say("Remember 17");
      await world.chat.say(prompt);
      expect(errorOf(world.chat)).toMatch(/would not take this message.*send it again/);
      await expectAlive(world);
      expect(lastSent(world.server)).toContain("Remember 17");
      expect(world.chat.now().compactions).toEqual([]);
    },
  );

  test("is left out after a filter stops the answer", async () => {
    const world = await chatOf({ answers: [{ answer: [words("Sure, fi")], stop: "refusal" }] });
    await world.chat.say("Something vile");
    expect(world.chat.now().state.stopReason).toBe("refusal");
    expect(world.chat.notices()).toEqual(["The model declined this message"]);
    await expectAlive(world);
    expect(lastSent(world.server)).not.toMatch(/vile|Sure/);
  });

  test("is left out if an outage kept the filter from seeing it before the next", async () => {
    let refusal;
    const answers = [[words("Hello.")], { answer: [], stop: "refusal" }];
    const rules = { refusal: () => refusal, status: 503, options: { maxRetries: 0 } };
    const world = await chatOf({ answers, ...rules });
    await world.chat.say("Good day");
    refusal = "Overloaded";
    await world.chat.say("Something vile");
    refusal = undefined;
    await world.chat.say("Well?");
    await expectAlive(world);
    expect(lastSent(world.server)).toContain("Good day");
    expect(lastSent(world.server)).not.toContain("vile");
  });

  test("is all that is left out, if the server restarts just after the filter", async () => {
    const answers = [[words("Hello.")], { answer: [words("Sure, fi")], stop: "refusal" }];
    const onFinish = vi.fn();
    const world = await chatOf({ answers, options: { onFinish } });
    await world.chat.say("Good day");
    onFinish.mockReturnValueOnce(new Promise(() => {}));
    world.chat.begin("Something vile");
    await eventually(() => onFinish).toHaveBeenCalledTimes(2);
    await world.chat.restart();
    await world.chat.ended();
    await expectAlive(world);
    expect(lastSent(world.server)).toContain("Good day");
  });

  test("is left out after Gemini blocks it", async () => {
    const { model } = await serve(gemini, (body) =>
      JSON.stringify(body).includes("vile") ? [] : [words("Ok.")],
    );
    const chat = await chatWith(aiSdkAgent({ model }));
    await chat.say("Something vile");
    await chat.say("hi");
    expect(chat.said()).toEqual(["Ok."]);
  });
});

describe("a filter that objects to something that was answered", () => {
  const FILTERS = [
    ["before any text", anthropic, []],
    ["after some text", anthropic, [words("Sure, fi")]],
    ["at Gemini", gemini, []],
  ];

  /** Says each prompt, and then has the filter stop every request that matches `objection`. */
  async function filteredChat(prompts, objection, [, format, answer] = FILTERS[0], settings) {
    let isStrict = false;
    const server = await serve(format, (body) =>
      isStrict && objection.test(JSON.stringify(body))
        ? { answer, stop: "refusal" }
        : [words(isSummary(body) ? "They talked." : "Ok.")],
    );
    const chat = await chatWith(aiSdkAgent({ model: server.model }, settings));
    for (const prompt of prompts) await chat.say(prompt);
    isStrict = true;
    await chat.say("Go on");
    return { chat, server, sent: () => JSON.stringify(server.taken.at(-1)) };
  }

  test.each(FILTERS)("%s costs that turn, and the turns before it stay", async (...filter) => {
    const world = await filteredChat(["Remember 17", "Something vile"], /vile/, filter);
    expect(world.chat.notices()).toContain("An earlier message was left out");
    await expectAlive(world);
    expect(world.sent()).toContain("Remember 17");
  });

  test("long ago costs the older turns, and the recent ones stay", async () => {
    const prompts = [`Something vile ${"word ".repeat(300)}`, "Remember 17", "And 18"];
    const world = await filteredChat(prompts, /vile/);
    expect(world.chat.notices()).toContain("Earlier messages were left out");
    await expectAlive(world);
    expect(world.sent()).toContain("Remember 17");
  });

  test("in every turn costs them all", async () => {
    await expectAlive(await filteredChat(["Something vile", "Also vile"], /vile/));
  });

  test("says what to do if compaction is off", async () => {
    const off = { compaction: false };
    const { chat } = await filteredChat(["Something vile", "More"], /vile/, undefined, off);
    expect(errorOf(chat)).toMatch(/Start a new one/);
  });

  test.each([
    ["the prompt", /Go on/],
    ["every request", /./],
  ])("is not assumed where it objects to %s, which is sent once", async (_what, objection) => {
    const { chat, server } = await filteredChat(["Remember 17"], objection);
    expect(chat.notices()).toEqual(["The model declined this message"]);
    expect(chat.now().compactions).toEqual([]);
    expect(server.requests.filter((body) => /Go on/.test(JSON.stringify(body)))).toHaveLength(1);
  });
});

test("a 400 that is about the account changes nothing in the history", async () => {
  let refusal;
  const world = await chatOf({ refusal: () => refusal });
  await world.chat.say("One", file("a.png", "image/png"));
  refusal = "Your credit balance is too low";
  await world.chat.say("Two");
  expect(errorOf(world.chat)).toMatch(/could not answer/);
  expect(world.server.requests.length).toBeLessThan(12);
  refusal = undefined;
  await expectAlive(world);
  expect(lastSent(world.server)).toMatch(new RegExp(`${PNG}.*One.*Two.*hi`));
  expect(world.chat.notices()).toEqual([]);
});

describe("compaction", () => {
  const long = (number) => `Prompt ${number}: ${"word ".repeat(150)}`;
  const sayLong = async (chat, count) => {
    for (let number = 1; number <= count; number++) await chat.say(long(number));
  };
  const small = { maxCharacters: 4000 };

  test("cures a chat that outgrows a window that nobody named, and hides nothing", async () => {
    const world = await chatOf(small);
    const { chat, server } = world;
    await sayLong(chat, 12);
    expect(chat.said()).toEqual(Array(12).fill("Ok."));
    expect(chat.ofKind("user")).toHaveLength(12);
    expect(chat.now().compactions.length).toBeGreaterThan(1);
    expect(chat.now().compactions[0].summary).toBe("They talked.");
    expect(lastSent(server)).toMatch(/They talked.*Prompt 12/);
    expect(lastSent(server)).not.toContain("Prompt 1:");
  });

  test("comes before any refusal where the window is known, and keeps the recent turns", async () => {
    const { chat, server } = await chatOf({
      settings: { contextWindow: 3000 },
      maxCharacters: 12_000,
    });
    await sayLong(chat, 12);
    expect(server.requests).toEqual(server.taken);
    expect(chat.now().compactions).toHaveLength(1);
    const first = server.taken[server.taken.findLastIndex(isSummary) + 1];
    expect(JSON.stringify(first).match(/Prompt \d+/g)).toHaveLength(2);
  });

  test("within a turn keeps its prompt and its last step, and steps count on", async () => {
    const read = toolOf(({ page }) => `Page ${page} ${"x".repeat(900)}`);
    const answers = [1, 2, 3, 4, 5, 6].map((page) => [calling("read", { page })]);
    const numbers = [];
    const options = { tools: { read }, onStepFinish: ({ stepNumber }) => numbers.push(stepNumber) };
    const { chat, server } = await chatOf({ ...small, answers, options });
    await chat.say("Read it all");
    expect(chat.said()).toEqual(["Ok."]);
    expect(lastSent(server)).toMatch(/They talked.*Read it all.*Page 6/);
    expect(numbers).toEqual([0, 1, 2, 3, 4, 5, 6]);
    expect(chat.notices()).toEqual([]);
  });

  test("takes the app's own summary, which a fork keeps", async () => {
    const compaction = vi.fn((messages) => `${messages.length} messages`);
    const { chat, server } = await chatOf({ ...small, settings: { compaction } });
    await sayLong(chat, 5);
    await chat.say("Wrong");
    await chat.edit("Right");
    await eventually(() => lastSent(server)).toMatch(/8 messages.*Prompt 5.*Right/);
    expect(compaction).toHaveBeenCalledOnce();
    expect(server.requests.some(isSummary)).toBe(false);
  });

  test("falls back to the chat's model if the app's own refuses the messages", async () => {
    const compaction = () => Promise.reject(new Error("prompt is too long"));
    const { chat } = await chatOf({ ...small, settings: { compaction } });
    await sayLong(chat, 5);
    expect(chat.now().compactions).toMatchObject([{ summary: "They talked." }]);
  });

  test("comes once the results that were shortened weigh on each turn", async () => {
    const read = toolOf(() => "x".repeat(8_100_000));
    const answers = [[calling("read")], [words("One.")], [calling("read")]];
    const { chat } = await chatOf({ answers, options: { tools: { read } } });
    for (const prompt of ["One", "Two"]) await chat.say(prompt);
    expect(chat.now().compactions).toEqual([]);
    await chat.say("Three");
    expect(chat.now().compactions).toHaveLength(1);
  });

  test("is in a recording, without what only the model is sent", async () => {
    const { chat } = await chatOf({ ...small, answers: [[thought, words("A")]] });
    await sayLong(chat, 5);
    const recording = JSON.stringify(await chat.acp.record(chat.id));
    expect(recording).toContain("They talked.");
    expect(recording).not.toMatch(/signature|Understood/);
  });

  test("that is off leaves a full chat whole, and says what to do", async () => {
    const { chat } = await chatOf({
      ...small,
      settings: { compaction: false, contextWindow: 1000 },
    });
    await sayLong(chat, 5);
    expect(errorOf(chat)).toMatch(/too long. Start a new one/);
    expect(chat.now().compactions).toEqual([]);
  });

  test("goes on without a summary if the model refuses to write one", async () => {
    const world = await chatOf({
      ...small,
      refusal: (body) => (isSummary(body) ? "No" : undefined),
    });
    await sayLong(world.chat, 5);
    expect(world.chat.notices()).toEqual(["Earlier messages were left out"]);
    await expectAlive(world);
  });

  test("shows no context, and under a view no summary", async () => {
    const { chat, server } = await chatOf({ ...small, server: { view: (logged) => logged } });
    await chat.say("One", { context: { token: "s3cret" } });
    await sayLong(chat, 5);
    expect(chat.now().compactions).toMatchObject([{ summary: "" }]);
    expect(JSON.stringify(server.requests.filter(isSummary))).not.toContain("s3cret");
    expect(await chat.acp.wireLog()).not.toContain("They talked");
  });

  test("by the provider shows as a compaction, and is sent back", async () => {
    const answers = [[raw({ type: "compaction", content: "So far: X." }), words("Here.")]];
    const { chat, server } = await chatOf({ answers });
    await chat.say("One");
    await chat.say("Two");
    expect(chat.said()).toEqual(["Here.", "Ok."]);
    expect(chat.now().compactions).toMatchObject([{ summary: "So far: X." }]);
    expect(server.taken[1].messages[1].content[0]).toMatchObject({ type: "compaction" });
  });
});
