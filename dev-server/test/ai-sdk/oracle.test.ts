import { stepCountIs, streamText, tool } from "ai";
import fc from "fast-check";
import { aiSdkAgent } from "tantra-acp/ai";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { anthropic, google, openai, picture, PNG, search, serve } from "./providers.js";
import { thought, calling, words } from "./providers.js";
import { chatWith, eventually, IS_SEVEN } from "./support.js";

const RUNS = { seed: 24, numRuns: Number(process.env.ORACLE_RUNS ?? 8), endOnFailure: true };
const PATIENTLY = { timeout: 600_000 };
const anyInput = z.looseObject({});

const screenshot = IS_SEVEN
  ? (data) => ({ type: "file", mediaType: "image/png", data: { type: "data", data } })
  : (data) => ({ type: "image-data", mediaType: "image/png", data });

function toolsFor({ search: web_search }, needsApproval) {
  return {
    ...(web_search && { web_search }),
    look: tool({ inputSchema: z.object({ q: z.string() }), execute: ({ q }) => `Found ${q}` }),
    list: tool({
      inputSchema: z.object({ limit: z.number().default(10) }),
      execute: ({ limit }) => ({ limit, since: new Date(0) }),
    }),
    quiet: tool({ inputSchema: anyInput, execute: () => {} }),
    today: tool({ inputSchema: anyInput, execute: () => new Date(0) }),
    broken: tool({ inputSchema: anyInput, execute: () => Promise.reject(new RangeError("No")) }),
    shoot: tool({
      inputSchema: anyInput,
      execute: () => ({ png: Buffer.from(PNG, "base64") }),
      toModelOutput: ({ output: { png } }) => ({
        type: "content",
        value: [{ type: "text", text: "Here" }, screenshot(png.toString("base64"))],
      }),
    }),
    pay: tool({
      inputSchema: z.object({ sum: z.number().transform((dollars) => dollars * 100) }),
      needsApproval,
      execute({ sum }) {
        if (sum > 1000) throw new Error("Too much");
        return { paid: sum };
      },
    }),
    wait: tool({ inputSchema: anyInput, execute: () => new Promise(() => {}) }),
  };
}

const calls = fc.constantFrom(
  calling("look", { q: "a" }),
  calling("look", { q: 1 }),
  calling("list"),
  calling("quiet"),
  calling("today"),
  calling("broken"),
  calling("missing"),
  calling("shoot"),
  calling("pay", { sum: 5 }),
  calling("pay", { sum: 50 }),
);
const asides = fc.array(fc.constantFrom(thought, search, picture, words("So."), words("Then.")), {
  maxLength: 3,
});
const callingAnswers = fc
  .tuple(fc.array(fc.tuple(asides, calls), { minLength: 1, maxLength: 3 }), asides)
  .map((parts) => parts.flat(3));
const turns = fc.record({
  answers: fc
    .tuple(fc.array(callingAnswers, { maxLength: 2 }), asides)
    .map(([first, last]) => [...first, [...last, words("Done.")]]),
  withImage: fc.boolean(),
  before: fc.constantFrom("nothing", "restart", "fork"),
  restartsAtApproval: fc.boolean(),
});
const conversations = fc.array(turns, { minLength: 2, maxLength: 3 });

const DETOUR = "Never mind this";
const isDetour = (body) => JSON.stringify(body).includes(DETOUR);

/** Gives each answer in turn, under ids that a detour does not change. */
function answering(format, answers) {
  let id = 0;
  return serve(format, (body) =>
    isDetour(body)
      ? [words("Fine.")]
      : { ...(answers[id].answer ? answers[id] : { answer: answers[id] }), id: id++ },
  );
}

async function throughBareSdk(server, conversation, options) {
  const messages = [];
  for (const [index, { withImage, before }] of conversation.entries()) {
    const file = { type: "file", data: PNG, mediaType: "image/png", filename: "a.png" };
    const prompt = { type: "text", text: `Prompt ${index}` };
    messages.push({
      role: "user",
      content: withImage && before !== "fork" ? [file, prompt] : [prompt],
    });
    const tools = toolsFor(server, false);
    const { model } = server;
    const result = streamText({ ...options, model, tools, messages, stopWhen: stepCountIs(20) });
    const answered = IS_SEVEN ? await result.responseMessages : (await result.response).messages;
    // As an app stores them. The SDK does not take back a result that holds a Date.
    messages.push(...JSON.parse(JSON.stringify(answered)));
  }
}

async function beginTurn(chat, { withImage, before }, index) {
  const prompt = `Prompt ${index}`;
  if (before === "restart") await chat.restart();
  if (before === "fork") {
    await chat.say(DETOUR);
    return chat.edit(prompt);
  }
  const image = new File([Buffer.from(PNG, "base64")], "a.png", { type: "image/png" });
  return chat.begin(prompt, { files: withImage ? [image] : [] });
}

async function allowAll(chat, { answers, restartsAtApproval }) {
  const approvals = answers.flat().filter(({ name }) => name === "pay");
  for (let index = 0; index < approvals.length; index++) {
    await chat.until({ ask: { status: "answerable" } });
    // A restart in the middle of a tool is another test's subject.
    if (restartsAtApproval && index === 0) await chat.restart();
    await chat.answer("Run pay?", true);
  }
}

function chatOn(server, options) {
  return chatWith(aiSdkAgent({ ...options, model: server.model, tools: toolsFor(server, true) }));
}

describe.each([
  [anthropic.name, anthropic, {}],
  [openai.name, openai, {}],
  [`${openai.name}, storing nothing`, openai, { providerOptions: { openai: { store: false } } }],
  [google.name, google, {}],
])("%s", (_name, format, more) => {
  const options = { system: "Be brief.", ...more };

  test(
    "gets the requests of the SDK's own loop, through approvals, restarts and forks",
    PATIENTLY,
    async () => {
      const isTheSame = async (conversation) => {
        const answers = conversation.flatMap((turn) => turn.answers);
        const [oracle, ours] = [await answering(format, answers), await answering(format, answers)];
        await throughBareSdk(oracle, conversation, options);
        const chat = await chatOn(ours, options);
        for (const [index, turn] of conversation.entries()) {
          await beginTurn(chat, turn, index);
          await allowAll(chat, turn);
          await chat.ended();
        }
        expect(oracle.requests).toHaveLength(answers.length);
        expect(ours.requests.filter((body) => !isDetour(body))).toEqual(oracle.requests);
        await chat.close();
      };
      await fc.assert(fc.asyncProperty(conversations, isTheSame), RUNS);
    },
  );

  test(
    "gets requests that each begin with the one before, wherever a turn is cut off",
    PATIENTLY,
    async () => {
      const cuts = fc.record({
        answer: callingAnswers.map((answer) => answer.filter(({ name }) => name !== "pay")),
        where: fc.constantFrom("text", "tool"),
        by: fc.constantFrom("restart", "stop"),
      });
      const keepsGrowing = async (cutTurns) => {
        const answers = cutTurns.flatMap(({ answer, where, by }, index) => [
          where === "text"
            ? { answer: [...answer, words(`Half ${index}`)], hangs: true }
            : [...answer, calling("wait", { index })],
          ...(by === "restart" ? [[thought, words("Done.")]] : []),
        ]);
        const server = await answering(format, [...answers, [words("Bye.")]]);
        const chat = await chatOn(server, options);
        for (const [index, { where, by }] of cutTurns.entries()) {
          chat.begin(`Prompt ${index}`);
          const isWaiting = ({ rawInput, status }) =>
            rawInput?.index === index && status === "in_progress";
          await eventually(() =>
            where === "text"
              ? chat.said().at(-1)?.endsWith(`Half ${index}`)
              : chat.ofKind("tool").some(isWaiting),
          ).toBe(true);
          if (by === "restart") await chat.restart();
          else chat.session.cancel();
          await chat.ended();
        }
        await chat.say("Bye");

        expect(chat.said().at(-1)).toBe("Bye.");
        expect(server.requests).toHaveLength(answers.length + 1);
        const sent = server.requests.map(format.itemsOf);
        for (const [index, items] of sent.slice(0, -1).entries())
          expect(sent[index + 1].slice(0, items.length)).toEqual(items);
        await chat.close();
      };
      await fc.assert(
        fc.asyncProperty(fc.array(cuts, { minLength: 1, maxLength: 3 }), keepsGrowing),
        RUNS,
      );
    },
  );

  test("gets its whole answer back after a Stop in the middle of a tool", async () => {
    const answer = (name) => [
      thought,
      search,
      words("So."),
      thought,
      picture,
      calling(name, { q: "a" }),
    ];
    const oracle = await answering(format, [answer("look"), [words("Done.")]]);
    await throughBareSdk(oracle, [{}], options);
    const ours = await answering(format, [answer("look"), [words("Done.")]]);
    const tools = toolsFor(ours, true);
    tools.look.execute = tools.wait.execute;
    const chat = await chatWith(aiSdkAgent({ ...options, model: ours.model, tools }));
    chat.begin("Prompt 0");
    await eventually(() => chat.ofKind("tool").at(-1)).toMatchObject({
      name: "look",
      status: "in_progress",
    });
    chat.session.cancel();
    await chat.ended();
    await chat.say("Go on");

    const upToResult = format.itemsOf(oracle.requests[1]).slice(0, -1);
    expect(format.itemsOf(ours.requests[1]).slice(0, -2)).toEqual(upToResult);
  });
});
