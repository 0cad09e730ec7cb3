import { agUiAgent } from "tantra-acp/ag-ui";
import { startDevServer } from "tantra-acp/server/node";
import { expect, onTestFinished, test } from "vitest";
import { result, say, startEndpoint } from "../../dev-server/test/agents/ag-ui/endpoint.js";
import { openChat, overNetwork } from "../../dev-server/test/testing/support.js";
import { copySqlite } from "./support/fixtures.js";
import { connect } from "./support/replay.js";

/** Today's server and an endpoint that plays `script`, on the chat that 85f5dd8 stored under `title`. */
async function reopen(title: string, script = []) {
  const { url, runs } = await startEndpoint([[...script, say("m2", "Done.")]]);
  const copy = copySqlite("85f5dd8", "ag-ui.db");
  const server = await startDevServer({ port: 0, store: copy.store, scenario: agUiAgent({ url }) });
  onTestFinished(() => server.close().finally(copy.remove));
  const { client } = await connect(server.webSocketUrl);
  const { sessions } = await client.listSessions();
  client.disconnect();
  const { sessionId } = sessions.find((session) => session.title === title);
  return { runs, chat: await openChat(overNetwork(server.webSocketUrl), sessionId) };
}

test.each([
  ["approval", [["Run refund?", true]], { approved: true }],
  ["mastra", [["mastra:tool_approval", false]], { approved: false }],
  ["question", [["Which folder?", "drafts"]], "drafts"],
  // The release put this approval as a text box, whose answer is no decision.
  [
    "langchain",
    [
      ["langgraph:interrupt", "yes"],
      ["Run refund?", true],
    ],
    { decisions: [{ type: "approve" }] },
  ],
])(
  "an AG-UI interrupt that 85f5dd8 left waiting is answered: %s",
  async (title, answers, payload) => {
    const { chat, runs } = await reopen(title, [result("c1", "refunded")]);
    for (const [asked, answer] of answers) await chat.answer(asked, answer);
    await chat.until({ state: { stopReason: "end_turn" } });
    expect(chat.now().entries.filter(({ kind }) => kind === "agent")).toMatchObject([
      { text: "Let me." },
      { part: { data: { step: 1 } } },
      { text: "Done." },
    ]);
    expect(runs).toMatchObject([
      {
        threadId: chat.id,
        state: { step: 1 },
        resume: [{ interruptId: "i1", status: "resolved", payload }],
      },
    ]);
    expect(runs[0].messages[1]).toMatchObject({ id: "m1", content: "Let me." });
  },
);

test("a graph's interrupt that was stopped under 85f5dd8 is not resumed by the next prompt", async () => {
  const { chat, runs } = await reopen("stopped");
  chat.send("Hello?");
  await chat.untilSaid("Done.");
  expect(runs[0].resume).toBeUndefined();
  expect(runs[0].messages.map(({ content }) => content)).toEqual(["stopped", "Let me.", "Hello?"]);
});
