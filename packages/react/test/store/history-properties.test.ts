import { randomUUID } from "node:crypto";
import { setImmediate } from "node:timers/promises";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { pagedServer, until } from "../support/paging.js";

const text = fc.constantFrom("a ", "b ", "cd\n");
const callId = fc.constantFrom("x", "y", "z");
const output = (type, fields = {}) => fc.record({ type: fc.constant(type), ...fields });
const often = (arbitrary) => ({ weight: 3, arbitrary });

/** In any order, so that entries interleave, outlast pages and change after their end. */
const outputs = fc.oneof(
  often(output("text_delta", { text })),
  output("text_delta", { text, sources: fc.constant([{ url: "https://example.com" }]) }),
  often(output("reasoning_delta", { text })),
  output("sample_completed"),
  often(output("tool_call_requested", { callId, name: fc.constant("read"), args: fc.nat(9) })),
  output("tool_call_started", { callId }),
  often(output("tool_progress", { callId, message: text })),
  output("tool_call_revised", { callId, title: text, args: fc.nat(9) }),
  often(
    output("tool_call_completed", {
      callId,
      outcome: fc.constantFrom("succeeded", "denied"),
      result: text,
    }),
  ),
  output("part_updated", { id: callId, name: fc.constant("order"), data: fc.nat(9) }),
  output("content_added", {
    content: fc.constant({ type: "resource_link", uri: "https://example.com/a", name: "a" }),
  }),
  output("plan_updated", {
    entries: fc.constant([{ content: "Look", priority: "low", status: "in_progress" }]),
  }),
  output("usage_reported", { used: fc.nat(99), size: fc.constant(100) }),
  output("commands_listed", { commands: fc.constant([{ name: "go", description: "Go" }]) }),
  output("compaction_applied", { summary: text }),
  output("notice_raised", { severity: fc.constant("info"), title: text }),
  output("ask", { callId: fc.option(callId, { nil: undefined }) }),
  output("spawn"),
);

/** What the paging tab does after an output. */
const acts = fc.constantFrom("wait", "wait", "wait", "page", "page", "hold", "release", "drop");
const steps = fc.record({
  output: outputs,
  act: acts,
  late: fc.integer({ min: 0, max: 7 }).map((n) => n === 0),
});
const turns = fc.array(
  fc.record({
    steps: fc.array(steps, { maxLength: 25, size: "max" }),
    ending: fc.constantFrom("completed", "max_tokens", "cancelled"),
  }),
  { minLength: 1, maxLength: 3 },
);

const hidesEveryFifth = (logged) => (logged.seq % 5 === 0 ? null : logged);

describe.each([
  ["without a view", undefined],
  ["with a view", hidesEveryFifth],
])("%s", (_name, view) => {
  test("the recent part, its pages and the live stream show what every chunk shows, through drops", async () => {
    let paged = 0;
    const run = async (script, pageEntries, opensAt, history) => {
      let tab;
      let played = 0;
      let previous;
      const agent = {
        subagents: { helper: { run: (turn) => turn.finish("done") } },
        async run(turn) {
          const { steps: own = [], ending } = script[turn.input.text] ?? {};
          for (const step of own) {
            // A step about a call that was never requested is refused, and left out.
            await play(turn, step).catch(() => {});
            await turn.flush();
            if (++played >= opensAt) tab ??= server.openTab(history);
            if (step.act === "page") void tab?.loadEarlier();
            if (step.act === "hold") tab?.holdPages();
            if (step.act === "release") tab?.releasePages();
            if (step.act === "drop") tab?.drop();
            await setImmediate();
          }
          if (own.length > 0) previous = turn;
          return ending;
        },
      };

      async function play(turn, { output: emitted, late }) {
        if (emitted.type === "spawn") return turn.spawn("helper", "go");
        if (emitted.type !== "ask")
          return late && previous ? previous.emitLate(emitted) : turn.emit(emitted);
        const answered = turn.ask(
          { kind: "approval", title: "May I?" },
          { callId: emitted.callId },
        );
        for (const { askId } of (await turn.flush()).pendingAsks) {
          const response = { kind: "approval", allow: true };
          await server.runtime.answer(writer, {
            commandId: randomUUID(),
            sessionId: server.id,
            askId,
            response,
          });
        }
        return answered;
      }

      const server = await pagedServer(agent, { view, pageEntries });
      const writer = await server.runtime.claimWriter(server.id);
      const reference = server.openTab();
      await reference.live();
      for (const index of script.keys())
        await server.runtime.prompt(writer, { commandId: randomUUID(), text: `${index}` });
      await server.rested();

      tab ??= server.openTab(history);
      tab.releasePages();
      await tab.live();
      await until(() => !tab.now().loadingEarlier);
      const { entries, infos: _, compactions: __, ...summaries } = reference.shown();
      expect(tab.shown()).toMatchObject(summaries);
      expect(tab.shown().entries).toEqual(
        entries.slice(entries.length - tab.now().entryKeys.length),
      );
      if (tab.now().hasEarlier) paged++;

      await tab.loadAll();
      // Where the view hides the end of a turn, only a snapshot can say that it is over.
      const unknowable = view && {
        infos: reference.shown().infos.map((info) => ({ ...info, turnEnded: expect.anything() })),
      };
      expect(tab.shown()).toEqual({ ...reference.shown(), ...unknowable });
      expect(tab.errors).toEqual([]);
      for (const each of [tab, reference]) each.close();
    };
    const histories = fc.constantFrom("recent", "recent", "recent", "all");
    await fc.assert(
      fc.asyncProperty(turns, fc.integer({ min: 1, max: 4 }), fc.nat(50), histories, run),
      {
        seed: 20_260_103,
        numRuns: 40,
      },
    );
    expect(paged).toBeGreaterThan(10);
  });
});
