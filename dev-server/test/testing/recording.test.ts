import { replay, scenario } from "tantra-acp/server";
import { describe, expect, test } from "vitest";
import { openChat, silent, startServer } from "./support.js";

async function recordingOf(history, agent?) {
  const acp = await startServer({ scenario: agent, logger: silent });
  const id = await acp.seed(history);
  return { acp, id, recording: await acp.record(id) };
}

/** What a user sees of a session: its state without the ids. */
async function appearance(acp, id) {
  const { entries, title, plan, usage, compactions, roster } = (await openChat(acp, id)).now();
  const shown = JSON.stringify({ entries, title, plan, usage, compactions, roster });
  return JSON.parse(shown.replaceAll(/[0-9a-f]{8}-[0-9a-f-]{27}/g, "ID"));
}

test.each([
  [["hello", "edit", "plan", "compact", "fail", "stream 50"], []],
  [
    ["deploy", "deploy", "survey"],
    [true, false, "small", "Ada"],
  ],
])("a replay of %j looks like the original", async (prompts, answers) => {
  const { acp, id, recording } = await recordingOf({ prompts, answers });
  const player = await startServer({ scenario: replay(JSON.stringify(recording)), logger: silent });
  const replayed = await player.seed({ prompts, answers });
  expect(await appearance(player, replayed)).toEqual(await appearance(acp, id));
  expect(await player.record()).toEqual(recording);
});

test("a call that is denied again has the reason that was given this time", async () => {
  const denied = (reason) => ({ prompts: ["deploy"], answers: [{ allow: false, reason }] });
  const { recording } = await recordingOf(denied("Not on Fridays"));
  const player = await startServer({ scenario: replay(recording) });
  const { entries } = await appearance(player, await player.seed(denied("Wrong branch")));
  expect(entries.find(({ kind }) => kind === "tool").rawOutput).toMatch(/: Wrong branch$/);
});

test("subagents are played too, each from its own part", async () => {
  const { acp, id, recording } = await recordingOf({ prompts: ["team"] });
  const player = await startServer({ scenario: replay(recording) });
  const [seen, original] = [
    await appearance(player, await player.seed({ prompts: ["team"] })),
    await appearance(acp, id),
  ];
  expect(original.roster).toHaveLength(3);
  expect(seen.roster).toEqual(original.roster);
  const texts = ({ entries }) => entries.map(({ text = "" }) => text).toSorted();
  expect(texts(seen)).toEqual(texts(original));
});

test("a room's replies keep their authors, and those their names", async () => {
  const { recording } = await recordingOf({ prompts: ["@reviewer hi"] });
  const player = await startServer({ scenario: replay(recording) });
  const chat = await openChat(player, await player.seed({ prompts: ["hi"] }));
  expect(chat.now().members).toMatchObject([{ id: "reviewer", name: "Reviewer" }]);
  expect(await player.wireLog()).toContain('"author":"reviewer"');
});

test("content of an unknown kind, and a report that comes after its turn, are kept", async () => {
  const content = [{ type: "hologram", depth: 3 }];
  let first;
  const agent = {
    async run(turn) {
      if (first) {
        await first.emitLate({ type: "tool_call_revised", callId: "a", content });
        await first.flush();
        return;
      }
      first = turn;
      await turn.emit({ type: "tool_call_requested", callId: "a", name: "render" });
    },
  };
  const { recording } = await recordingOf({ prompts: ["one", "two"] }, agent);
  const player = await startServer({ scenario: replay(JSON.stringify(recording)) });
  const chat = await openChat(player, await player.seed({ prompts: ["one"] }));
  expect(chat.now().entries[1]).toMatchObject({ name: "render", content });
});

test("a subagent still finishes when its children end in another order", async () => {
  const leaf = scenario(async (t) => t.finish(await t.ask(t.text)));
  const middle = scenario(
    async (t) => {
      await t.spawn("leaf", "first?");
      await t.spawn("leaf", "second?");
    },
    {
      subagents: { leaf },
      onChild: async (t) => (t.session.unfinishedChildren === 0 ? t.finish("both") : undefined),
    },
  );
  const top = scenario((t) => t.spawn("middle", "go"), {
    subagents: { middle },
  });
  const { recording } = await recordingOf({ prompts: ["go"], answers: ["a", "b"] }, top);
  // The child that ended last now ends first.
  recording.children[2].turns[0].steps.shift();
  const [first, second] = recording.children[0].turns.slice(1);
  [first.steps, second.steps] = [[], [{ type: "finish", result: "both" }]];

  const player = await startServer({ scenario: replay(recording) });
  const id = await player.seed({ prompts: ["go"], answers: ["a"] });
  const { headers } = await player.runtime.readTree(id);
  expect(headers.map(({ finished }) => finished)).toEqual([false, true, true, true]);
});

test("playback goes on where it was after a restart, and says when it has run out", async () => {
  const { recording } = await recordingOf({ prompts: ["one", "two"] });
  const player = await startServer({ scenario: replay(recording), logger: silent });
  const chat = await openChat(player, await player.seed({ prompts: ["anything"] }));
  await player.restart();
  chat.send("anything");
  await chat.untilSaid("You said: two");
  chat.send("more");
  await chat.until({ state: { error: { message: "The recording ends after prompt 2" } } });
});

test.each([
  [true, false, "denied"],
  [false, true, "allowed"],
])("an approval recorded as %s and now answered %s ends the turn", async (then, now, word) => {
  const { recording } = await recordingOf({ prompts: ["deploy"], answers: [then] });
  const chat = await openChat(await startServer({ scenario: replay(recording) }));
  chat.send("deploy");
  await chat.answer("Run deploy?", now);
  const message = `The recording does not show what happens when this is ${word}.`;
  await chat.until({ running: false, notices: [{ message }] });
  expect(chat.now().entries.at(-1)).toMatchObject({ kind: "tool", status: "failed" });
});

describe("a file", () => {
  const file = (changes = {}, ...steps) =>
    JSON.stringify(
      { format: "tantra-acp/recording", version: 1, turns: [{ from: "user", steps }], ...changes },
      null,
      2,
    );

  test("plays with a BOM and CRLF", async () => {
    const text = `\uFEFF${file({}, { type: "say", chunks: ["a\n", "b"] }).replaceAll("\n", "\r\n")}\r\n`;
    const acp = await startServer({ scenario: replay(text) });
    expect((await openChat(acp, await acp.seed({ prompts: ["go"] }))).said()).toEqual(["a\nb"]);
  });

  const child = { id: "a", title: "A", turns: [] };
  test.each([
    ["", "line 1, column 1: Unexpected end of JSON input"],
    ['{\r\n  "format": oops\r\n}', "line 2, column 13: Unexpected token 'o'"],
    ['\uFEFF{\n  "a": 1\n  "b": 2\n}', "line 3, column 3: Expected ',' or '}'"],
    ['{\n  "a": [1,\n  ]\n}', "line 3, column 3: Unexpected token ']'"],
    ['{\n  "a": "cut off', "line 2, column 16: Unterminated string"],
    ['{ "name": "my-app" }', "format: it is not a recording"],
    [file({ version: 4 }), "version: 4 is from a newer tantra-acp; this one reads 3"],
    [
      file({}, { type: "say", chunks: [1] }),
      "turns[0].steps[0].chunks[0]: Invalid input: expected",
    ],
    [file({}, { type: "shout" }), "turns[0].steps[0].type: Invalid"],
    [file({}, { type: "tool_call_started", callId: "x" }), "turns[0].steps[0].callId: no earlier"],
    [file({}, { type: "spawn", child: "b", input: "" }), "turns[0].steps[0].child: no child has"],
    [file({ children: [child, child] }), 'children[1].id: "a" is taken'],
  ])("that is broken is refused with the place and the cause (%#)", (text, reason) => {
    expect(() => replay(text)).toThrow(`Cannot play the recording: ${reason}`);
  });
});

test.each([
  ["deploy", true, "allowed"],
  ["deploy", false, "denied"],
  ["survey", "small", "answered"],
])(
  "%s, recorded with no answer, says that it ends when it is given %j",
  async (prompt, answer, word) => {
    const { acp, id, recording: waiting } = await recordingOf({ prompts: [prompt] });
    await acp.restart();
    await (await openChat(acp, id)).until({ running: false });
    for (const recording of [waiting, await acp.record(id)]) {
      const player = await startServer({ scenario: replay(recording) });
      const chat = await openChat(
        player,
        await player.seed({ prompts: [prompt], answers: [answer] }),
      );
      const message = `The recording does not show what happens when this is ${word}.`;
      expect(chat.now().notices).toMatchObject([{ message }]);
    }
  },
);
