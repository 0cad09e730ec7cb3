import { within } from "@testing-library/react";
import { hydrateRoot } from "react-dom/client";
import { renderToString } from "react-dom/server";
import { AcpProvider, createAcpStore } from "tantra-acp/react";
import { scenario } from "tantra-acp/server";
import { AgentChat, ToolCard, useLabels } from "tantra-acp/ui";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { openChat, startChat, startServer } from "./chat.js";

const echo = scenario((t) => t.say(`Heard ${t.text}.`));

describe("the transcript", () => {
  test("folds a thought away, and shows a compaction, the plan and the context", async () => {
    const { chat } = await startChat(
      scenario(async (t) => {
        await t.think("Pondering.");
        await t.plan([{ content: "Read", status: "completed" }, { content: "Write" }]);
        await t.usage({ used: 250, size: 1000, cost: { amount: 0.5, currency: "USD" } });
        await t.compact("We agreed on tabs.");
        await t.say("Done.");
      }),
    );
    await chat.send("go");
    await chat.untilLogged("Pondering.Earlier context was summarisedDone.");
    await chat.user.click(await chat.findByText("Thought"));
    await chat.user.click(chat.getByText("Earlier context was summarised"));
    await chat.untilLogged("ThoughtEarlier context was summarisedWe agreed on tabs.");
    expect(chat.getByRole("list", { name: "Plan" }).textContent).toBe(
      "Completed ReadPending Write",
    );
    expect(chat.getByRole("meter").parentElement.textContent).toBe("25%0.50 USD");
  });

  test("keeps a failed turn's cause, line by line", async () => {
    const cause = "The agent exited with code 1\n  at main (<anonymous>)\nPlease log in";
    const { chat } = await startChat(scenario(() => Promise.reject(new Error(cause))));
    await chat.send("go");
    await chat.untilLogged(`Turn failed${cause}`);
  });

  test("says when a turn was interrupted or cut short", async () => {
    const { acp, chat } = await startChat(
      scenario(async (t) => (t.turn === 1 ? t.gate("working") : "max_tokens")),
    );
    await chat.send("go");
    await acp.reached("working");
    await acp.restart();
    await chat.untilLogged("Turn interrupted");
    await chat.send("again");
    await chat.untilLogged("Turn ended: max tokens");
  });

  test("a sent prompt shows at once, and keeps its element when it becomes an entry", async () => {
    const { acp, chat } = await startChat(echo);
    await chat.send("first");
    await chat.untilLogged("Heard first.");
    await acp.refuseConnections();
    await acp.dropSockets();
    await chat.findByText(/Could not reach the server/, {}, { timeout: 10_000 });
    await chat.send("second");
    await chat.untilLogged("secondWaiting to be sent");
    const prompt = chat.getByText("second");

    await acp.acceptConnections();
    await chat.click("Retry now");
    await chat.untilLogged("You: secondHeard second.");
    expect(chat.getByText("second")).toBe(prompt);
  });

  test.each([
    ["Discard", ""],
    ["Restore", "no"],
  ])("a prompt that could not be sent stays, with the cause, until %s", async (action, draft) => {
    const policy = ({ operation, preview }) => preview || operation !== "prompt";
    const acp = await startServer({ scenario: echo, policy });
    const chat = openChat(acp, { sessionId: await acp.seed({ prompts: [] }) });
    await chat.send("no");
    await chat.findByText(/^Not sent: .+/, {}, { timeout: 10_000 });
    await chat.user.click(chat.getByText(action));
    await expect.poll(chat.log).toBe("");
    expect(chat.field().value).toBe(draft);
  });

  test("has every row in jsdom, and a chunk renders only its own", async () => {
    const rendered = new Set();
    const Reply = ({ entry }) => {
      rendered.add(entry.id);
      return <p>{entry.text}</p>;
    };
    const long = scenario(async (t) => {
      for (let index = 0; index < 300; index += 1) {
        await t.say(`row ${index}`);
        await t.endMessage();
      }
      await t.say("Last");
      await t.gate("long");
      await t.say(" words");
      await t.gate("end");
    });
    const { acp, chat } = await startChat(long, { renderers: { agent: Reply } });
    await chat.send("go");
    await chat.untilLogged("Last");
    expect(chat.getAllByText(/^row/)).toHaveLength(300);

    rendered.clear();
    await acp.release("long");
    await chat.untilLogged("Last words");
    expect(rendered.size).toBe(1);
  });

  test("a subagent's result reads as prose, not as JSON", async () => {
    const worker = scenario((t) => t.finish('It is "done".'));
    const lead = scenario(
      async (t) => {
        await t.spawn("worker", "work", "Scout");
      },
      { subagents: { worker } },
    );
    const { chat } = await startChat(lead);
    await chat.send("go");
    await chat.untilLogged('From Scoutfinal resultIt is "done".');
  });

  test("the roster is a tree, and opens a subagent's transcript", async () => {
    const helper = scenario((t) => t.gate("busy"));
    const worker = scenario(
      async (t) => {
        await t.say("Only in the child.");
        await t.spawn("helper", "dig", "Digger");
      },
      { subagents: { helper } },
    );
    const { chat } = await startChat(
      scenario(
        async (t) => {
          await t.spawn("worker", "research", "Scout");
        },
        {
          subagents: { worker },
        },
      ),
    );
    await chat.send("go");
    await chat.untilLogged("To Scoutresearch");
    const digger = await chat.find("button", "Digger Running");
    const scout = await chat.find("button", "Scout Idle");
    expect(scout.closest("li").contains(digger)).toBe(true);

    await chat.user.click(scout);
    await chat.untilLogged("From Parent agentresearchOnly in the child.");
    await chat.click("Back");
    expect(chat.log()).toContain("You: go");
  });
});

describe("the session list", () => {
  test("switches sessions, each with its own draft", async () => {
    const acp = await startServer({ scenario: echo });
    await acp.seed({ title: "Apples", prompts: ["apple"] });
    await acp.seed({ title: "Pears", prompts: ["pear"] });
    const chat = openChat(acp);
    await chat.click(/^Apples/);
    await chat.user.type(chat.field(), "more apples");
    await chat.click(/^Pears/);
    await chat.untilLogged("Heard pear.");
    expect([chat.log(), chat.field().value]).toEqual(["You: pearHeard pear.", ""]);
    await chat.click(/^Apples/);
    expect(chat.field().value).toBe("more apples");
  });

  test("renames, and deletes only after asking", async () => {
    const acp = await startServer({ scenario: echo });
    await acp.seed({ title: "Old", prompts: ["a"] });
    const chat = openChat(acp);
    await chat.click(/^Old/);
    await chat.click("Rename");
    await chat.user.keyboard("Abandoned{Escape}");
    await chat.click("Rename");
    expect(chat.getByRole<HTMLInputElement>("textbox", { name: "Session title" }).value).toBe(
      "Old",
    );
    await chat.user.keyboard("Fresh{Enter}");
    await chat.find("heading", "Fresh");

    await chat.click("Delete");
    await chat.click("Keep");
    await chat.click("Delete");
    await chat.click("Delete");
    await chat.findByText("No sessions yet");
    await chat.findByText("What should the agent do?");
  });

  test("the open session comes back after a reload, unless the store keeps nothing", async () => {
    const acp = await startServer({ scenario: echo });
    const unkept = openChat(acp);
    await unkept.send("forgotten");
    await unkept.untilLogged("Heard forgotten.");
    unkept.close();
    expect(sessionStorage).toHaveLength(0);

    const chat = openChat(acp, {}, { storage: sessionStorage });
    await chat.send("before");
    await chat.untilLogged("Heard before.");
    chat.close();
    await openChat(acp, {}, { storage: sessionStorage }).untilLogged("Heard before.");
  });

  test("two chats of one tab each get their own session back", async () => {
    const sides = [await startServer({ scenario: echo }), await startServer({ scenario: echo })];
    for (const [side, acp] of sides.entries()) {
      const chat = openChat(acp, {}, { storage: sessionStorage });
      await chat.send(`side ${side}`);
      await chat.untilLogged(`Heard side ${side}.`);
      chat.close();
    }
    for (const [side, acp] of sides.entries()) {
      await openChat(acp, {}, { storage: sessionStorage }).untilLogged(`Heard side ${side}.`);
    }
  });

  test("loads older sessions on request", async () => {
    const acp = await startServer({ scenario: echo });
    await acp.seed({ title: "Oldest", prompts: [] });
    for (let count = 0; count < 60; count += 1) await acp.seed({ prompts: [] });
    const chat = openChat(acp);
    const more = await chat.findByText("Load more");
    await chat.user.click(more);
    await expect.poll(() => chat.getAllByText(/^(Untitled|Oldest)$/).length).toBe(61);
  });

  test("an unknown session says so", async () => {
    const { chat } = await startChat(echo, { sessionId: crypto.randomUUID() });
    await chat.findByText("This session does not exist, or was deleted.");
  });
});

describe("customising", () => {
  const tools = scenario(async (t) => {
    for (const name of ["deploy", "broken", "constructor"]) await t.tool({ name, result: "plain" });
    await t.notice("Rate limit is near", "warning");
    await t.say("Done.");
  });

  test("a tool gets its own renderer, and one that throws costs only its row", async () => {
    const quiet = vi.spyOn(console, "error").mockImplementation(() => {});
    onTestFinished(() => quiet.mockRestore());
    const broken = () => {
      throw new Error("A bug in the app");
    };
    const deploy = (props) => <ToolCard {...props}>rocket</ToolCard>;
    const { chat } = await startChat(tools, { tools: { deploy, broken } });
    await chat.send("go");
    await chat.untilLogged(
      "deployCompletedrocketThis entry could not be shown.constructorCompletedplainDone.",
    );
  });

  test("a renderer that throws in mid-stream is tried again at the next chunk", async () => {
    const quiet = vi.spyOn(console, "error").mockImplementation(() => {});
    onTestFinished(() => quiet.mockRestore());
    const Parsed = ({ entry }) => <p>Value {JSON.parse(entry.text)}</p>;
    const growing = scenario(async (t) => {
      for (const chunk of ["1", ".", "5"]) {
        await t.say(chunk);
        await t.gate(chunk);
      }
    });
    const { acp, chat } = await startChat(growing, { renderers: { agent: Parsed } });
    await chat.send("go");
    await chat.untilLogged("Value 1");
    await acp.release("1");
    await chat.untilLogged("This entry could not be shown.");
    await acp.release(".");
    await chat.untilLogged("Value 1.5");
  });

  test("labels are translated, and parts replaced or removed", async () => {
    const { chat } = await startChat(tools, {
      labels: { dismiss: "Schließen", completed: "Fertig" },
      components: { SessionList: null, ContextMeter: () => <p>Mine</p> },
    });
    await chat.send("go");
    await chat.untilLogged("deployFertig");
    expect(chat.queryByRole("navigation")).toBeNull();
    expect(chat.getByText("Mine")).toBeTruthy();

    const notice = await chat.find("alert");
    expect(notice.textContent).toContain("Rate limit is near");
    await chat.user.click(within(notice).getByRole("button", { name: "Schließen" }));
    await chat.untilGone("alert");
  });

  test("a part of your own reads the labels, and undefined keeps a default", async () => {
    const { chat } = await startChat(echo, {
      labels: { plan: "Vorhaben", updatedAt: undefined },
      components: { Plan: () => <p>{useLabels().plan}</p>, Composer: undefined },
    });
    await chat.send("go");
    await chat.findByText("Untitled", { selector: "nav *" });
    expect(chat.getByText("Vorhaben")).toBeTruthy();
  });

  test("a part that throws costs only itself", async () => {
    const quiet = vi.spyOn(console, "error").mockImplementation(() => {});
    onTestFinished(() => quiet.mockRestore());
    const { chat } = await startChat(echo, { components: { ContextMeter: () => JSON.parse("") } });
    await chat.send("go");
    await chat.untilLogged("Heard go.");
    expect(chat.getByText("This part could not be shown.")).toBeTruthy();
  });
});

test("the server's HTML hydrates without a mismatch", async () => {
  const acp = await startServer({ scenario: echo });
  const sessionId = await acp.seed({ prompts: ["a"] });
  const store = createAcpStore({ url: "ws://test/acp", webSocketFactory: acp.webSocketFactory });
  const app = (
    <AcpProvider store={store}>
      <AgentChat sessionId={sessionId} />
    </AcpProvider>
  );
  const container = document.createElement("div");
  container.innerHTML = renderToString(app);
  const onRecoverableError = vi.fn();
  const root = hydrateRoot(container, app, { onRecoverableError });
  await expect.poll(() => container.textContent).toContain("Heard a.");
  root.unmount();
  store.close();
  expect(onRecoverableError).not.toHaveBeenCalled();
});
