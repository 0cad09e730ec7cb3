import fc from "fast-check";
import { apply, empty } from "tantra-acp/client";
import { describe, expect, test } from "vitest";
import { censor, perform, prompts } from "./support/generated.js";
import { after, cursorOf, START } from "./support/wire-client.js";

const RUNS = { seed: 20_260_101, numRuns: 25 };

/** What a client shows. An upsert cannot say that a message is unfinished, so `final` is left out. */
function reduced(client) {
  const frames = client.frames.filter(({ method }) => method === "session/update");
  const { sessions, roster } = frames.reduce(
    (t, { params }) => apply(t, params.sessionId, params.update),
    empty(),
  );
  const shown = Object.entries(sessions).filter(([, view]) => view.entries.length > 0);
  return {
    entries: Object.fromEntries(
      shown.map(([id, view]) => [id, view.entries.map(({ final: _final, ...entry }) => entry)]),
    ),
    usage: Object.fromEntries(shown.map(([id]) => [id, client.ofKind("usage_update", id).at(-1)])),
    tree: Object.fromEntries(
      Object.entries(roster).map(([id, { parentId, title }]) => [id, [parentId, title]]),
    ),
    states: Object.fromEntries(shown.map(([id, view]) => [id, [view.state, roster[id]?.state]])),
  };
}

describe.each([
  ["without a view", undefined],
  ["with a view", censor],
])("over generated scenarios, %s", (_name, view) => {
  test("a resume from every cursor equals the live stream", async () => {
    let resumes = 0;
    await fc.assert(
      fc.asyncProperty(prompts, async (texts) => {
        const { client, plain, id, connect } = await perform(texts, view);
        const reader = await connect();
        const replay = async (sessionId, replayFrom) => {
          reader.forget();
          await reader.resume(sessionId, { replayFrom });
          return reader.updates(sessionId).filter(cursorOf);
        };
        async function expectEveryCursor(sessionId, whole) {
          for (const [at, update] of whole.entries()) {
            expect(JSON.stringify(await replay(sessionId, after(cursorOf(update))))).toBe(
              JSON.stringify(whole.slice(at + 1)),
            );
            resumes++;
          }
        }

        const live = client.updates(id).filter(cursorOf);
        expect(await replay(id, START)).toEqual(live);
        await expectEveryCursor(id, live);

        // Only a plain client follows every child from its first update.
        for (const childId of new Set(
          plain.ofKind("subagent_update").map(({ sessionId }) => sessionId),
        )) {
          const whole = await replay(childId, START);
          const pushed = plain
            .updates(childId)
            .filter((update) => update.sessionUpdate !== "subagent_update" || !update.state);
          expect(whole.map(({ _meta, ...update }) => update)).toEqual(
            pushed.map(({ _meta, ...update }) => update),
          );
          await expectEveryCursor(childId, whole);
          await reader.request("session/close", { sessionId: childId });
        }
      }),
      RUNS,
    );
    expect(resumes).toBeGreaterThan(500);
  });

  test("a plain replay reduces to the same state as the live stream", async () => {
    await fc.assert(
      fc.asyncProperty(prompts, async (texts) => {
        const { plain, id, join } = await perform(texts, view);
        const late = await join(id, { replayFrom: START }, "plain");
        expect(late.outline.filter((kind) => /^agent_.*_chunk$/.test(kind))).toEqual([]);
        // Where the view hides the end of a turn, only the snapshot can say that it is over.
        const unknowable = view ? { states: expect.anything() } : {};
        expect(reduced(late)).toEqual({ ...reduced(plain), ...unknowable });
      }),
      { ...RUNS, numRuns: 60 },
    );
  });
});
