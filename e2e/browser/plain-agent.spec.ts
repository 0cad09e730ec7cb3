import { AxeBuilder } from "@axe-core/playwright";
import { expect, test as base } from "tantra-acp/playwright";
import { Chat } from "../support/chat.js";
import { startPlainAgent, text, YES_OR_NO } from "../support/plain-agent.js";

const PICTURE = {
  type: "image",
  mimeType: "image/gif",
  data: "R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7",
};

/** The playground, dialling an agent on the official SDK. The test's own server only has the page. */
const test = base.extend<{ open }>({
  async open({ page, acp }, provide) {
    const errors: Error[] = [];
    let agent;
    page.on("pageerror", (error) => errors.push(error));
    await provide(async (turn, options) => {
      agent = await startPlainAgent(turn, options);
      const address = new URL(acp.playgroundUrl);
      address.searchParams.set("server", agent.url);
      await page.goto(address.href);
      const chat = new Chat(page);
      async function drop() {
        const resumes = agent.heard("session/resume").length;
        agent.drop();
        await chat.redialUntil(async () => agent.heard("session/resume").length > resumes);
        await expect(chat.banner).toBeEmpty();
      }
      return { agent, chat, drop, session: () => agent.sessions.get("s1") };
    });
    await agent?.close();
    expect(errors).toEqual([]);
  },
});

test("a prompt, a stream and an approval each outlive a drop, and no row is redrawn", async ({
  open,
  page,
}) => {
  const { agent, chat, drop, session } = await open((it) => it.say("a", "Checking"));
  agent.once("after session/prompt", () => new Promise(() => {}));
  await chat.send("deploy");
  await expect(chat.replies).toHaveText(["Checking"]);
  await chat.log.evaluate((log) => {
    const removed = (window.removedRows = []);
    const isRow = (node) => node.matches?.(".acp-row") || node.querySelector?.(".acp-row");
    new MutationObserver((changes) =>
      removed.push(...changes.flatMap((change) => [...change.removedNodes]).filter(isRow)),
    ).observe(log, { childList: true, subtree: true });
  });
  await drop();
  session().say("a", " the build.");
  await expect(chat.replies).toHaveText(["Checking the build."]);

  const subject = { type: "tool_call", toolCall: { toolCallId: "c", rawInput: { to: "eu" } } };
  const ask = { title: "Deploy?", subject, options: YES_OR_NO };
  const answer = session().ask("session/request_permission", ask);
  await expect(chat.approval).toContainText("eu");
  await drop();
  await chat.button("Go ahead").click();
  expect((await answer).outcome.optionId).toBe("yes");
  session().say("b", "Deployed.");
  session().end();
  await expect(chat.replies).toHaveText(["Checking the build.", "Deployed."]);
  expect(await page.evaluate(() => window.removedRows.length)).toBe(0);

  await page.reload();
  await expect(chat.replies).toHaveText(["Checking the build.", "Deployed."]);
  await expect(chat.prompts).toHaveText(["deploy"]);
  expect([agent.prompts, agent.heard("session/prompt").length]).toEqual([["deploy"], 1]);
});

test("a half-filled form outlives a drop, and is answered under its own fields", async ({
  open,
  page,
}) => {
  let answer: Promise<unknown>;
  const { chat, drop } = await open((it) => {
    const properties = { city: { type: "string", title: "City" }, days: { type: "integer" } };
    const requestedSchema = { type: "object", properties };
    answer = it.ask("elicitation/create", { mode: "form", message: "Where?", requestedSchema });
  });
  await chat.send("trip");
  await page.getByLabel("City").fill("Oslo");
  await drop();
  await page.getByLabel("days").fill("3");
  await chat.button("Submit").click();
  expect(await answer).toEqual({ action: "accept", content: { city: "Oslo", days: 3 } });
});

test("a file outlives a reload in the draft, and no early end looks like a success", async ({
  open,
  page,
}) => {
  const { agent, chat, drop, session } = await open(
    (it, words) => {
      it.say(words, "Half");
      it.end(words === "one" ? "_quota" : "end_turn");
    },
    { capabilities: { prompt: { embeddedContext: {} } } },
  );
  await chat.send("one");
  await expect(chat.log).toContainText("Turn ended: quota");
  const file = { name: "my notes.txt", mimeType: "text/plain", buffer: Buffer.from("hello") };
  await page.locator(".acp-composer input[type=file]").setInputFiles(file);
  await expect.poll(() => page.evaluate(() => indexedDB.databases())).toHaveLength(1);
  await page.reload();
  await chat.send("two");
  await expect(chat.replies).toHaveCount(2);
  expect(agent.heard("session/prompt")[1].prompt[1].resource.text).toBe("hello");

  const state = { state: "idle", stopReason: "max_tokens" };
  session().send("subagent_update", { sessionId: "kid", title: "Scout", state });
  await drop();
  await expect(chat.log).toContainText(/Turn ended: quota.*my notes\.txt/s);
  await expect(page.getByRole("button", { name: /Scout/ })).toContainText("Stopped");
});

test("sign in, see every kind of update, and cancel one call", async ({ open, page }, info) => {
  const authMethods = [{ type: "agent", methodId: "sso", name: "Company login" }];
  const { chat } = await open(
    (it) => {
      const plan = { type: "markdown", planId: "p", content: "Build, **then** ship." };
      const content = [{ type: "terminal", terminalId: "t" }];
      const call = { title: "Build", status: "in_progress", capabilities: { cancel: {} }, content };
      it.send("plan_update", { plan });
      it.send("agent_message_chunk", { messageId: "a", content: PICTURE });
      it.send("terminal_update", { terminalId: "t", command: "make all" });
      it.send("tool_call_update", { toolCallId: "c", ...call });
      it.send("terminal_output_chunk", { terminalId: "t", data: btoa("compiling\n") });
      it.send("subagent_update", { sessionId: "kid", title: "Scout", state: { state: "running" } });
      it.send("session_message", { messageId: "m", senderSessionId: "kid" });
      it.send("session_message_chunk", { messageId: "m", content: text("All clear") });
      it.say("k", "Looking around", "kid");
    },
    { authMethods },
  );
  await chat.send("build");
  await expect(chat.banner).toContainText("Sign in to go on.");
  await page.screenshot({ path: info.outputPath("sign-in.png") });
  await chat.button("Company login").click();

  const card = chat.log.locator(".acp-tool");
  await expect(card).toContainText(/make all.*compiling/s);
  await expect(chat.replies.locator("img")).toBeVisible();
  await expect(chat.log).toContainText(/From Scout.*All clear/s);
  await expect(page.locator(".acp-plan-text strong")).toHaveText("then");
  for (const absent of ["Delete", "Rename", "Attach", "Edit"])
    await expect(
      page.getByRole("button", { name: absent, exact: true, includeHidden: true }),
    ).toHaveCount(0);
  expect((await new AxeBuilder({ page }).analyze()).violations).toEqual([]);
  await page.screenshot({ path: info.outputPath("updates.png") });

  await chat.button("Cancel call").click();
  await expect(card).toHaveAttribute("data-status", "stopped");
  await expect(chat.button("Stop")).toBeVisible();
  await page.getByRole("button", { name: /Scout/ }).click();
  await expect(chat.replies).toHaveText(["Looking around"]);
});
