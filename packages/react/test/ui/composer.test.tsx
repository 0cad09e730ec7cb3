import { fireEvent } from "@testing-library/react";
import { scenario } from "tantra-acp/server";
import { useDraft } from "tantra-acp/react";
import { Composer } from "tantra-acp/ui";
import { describe, expect, test } from "vitest";
import { openChat, startChat, startServer } from "./chat.js";

const echo = scenario(async (t) => {
  if (t.text === "hold") await t.gate("held");
  await t.say(`Heard ${t.text}.`);
});

test("Enter sends, in a session created for it, and Shift+Enter starts a line", async () => {
  const { chat } = await startChat(echo);
  await chat.user.type(chat.field(), "  {Enter}");
  expect(chat.field().value).toBe("  ");
  await chat.user.clear(chat.field());
  await chat.send("one{Shift>}{Enter}{/Shift}two");
  await chat.untilLogged("You: one\ntwo");
  expect(chat.field().value).toBe("");
});

test.each([{ isComposing: true }, { isComposing: false, keyCode: 229 }])(
  "Enter with %o belongs to the input method",
  async (composing) => {
    const { chat } = await startChat(echo);
    await chat.user.type(chat.field(), "にほん");
    fireEvent.keyDown(chat.field(), { key: "Enter", ...composing });
    expect(chat.field().value).toBe("にほん");
    await chat.send("ご");
    await chat.untilLogged("Heard");
    expect(chat.log()).toMatch(/^You: にほんご/);
  },
);

test("prompts sent before the session exists share it, in order", async () => {
  const acp = await startServer({ scenario: echo });
  await acp.addLatency(100);
  const chat = openChat(acp);
  await chat.click("New session");
  await chat.send("a");
  await chat.send("b");
  await chat.user.type(chat.field(), "unsent");
  await chat.untilLogged("You: aHeard a.You: bHeard b.");
  expect(chat.field().value).toBe("unsent");
  expect(chat.getAllByRole("button", { name: "Delete" })).toHaveLength(1);
});

test("a prompt for which no session can be created returns to the field", async () => {
  const acp = await startServer({ scenario: echo });
  const chat = openChat(acp);
  await chat.findByText("No sessions yet");
  await acp.makeStoreUnavailable();
  await chat.send("precious");
  await chat.findByText(/^Not sent: /, {}, { timeout: 20_000 });
  expect(chat.field().value).toBe("precious");
});

test("a prompt that still waits for its session is sent after a reload, and its session opens", async () => {
  const acp = await startServer({ scenario: echo });
  await acp.addLatency(60_000);
  const chat = openChat(acp, {}, { storage: sessionStorage });
  await chat.send("early");
  fireEvent(window, new Event("pagehide"));
  chat.close();
  await acp.addLatency(0);
  const again = openChat(acp, {}, { storage: sessionStorage });
  await again.untilLogged("Heard early.");
  expect(again.field().value).toBe("");
});

test("a prompt sent during a turn waits in the queue, and can be removed", async () => {
  const { acp, chat } = await startChat(echo);
  await chat.send("hold");
  await acp.reached("held");
  await chat.send("mistake");
  await chat.click("Remove from queue");
  await chat.untilGone("list", "Queued prompts");
  await chat.send("next");
  await acp.release("held");
  await chat.untilLogged("Heard next.");
  expect(chat.log()).not.toContain("mistake");
});

test("every select and boolean option has a control that sets it", async () => {
  const configOptions = [
    {
      configId: "mode",
      name: "Mode",
      type: "select",
      currentValue: "ask",
      options: [
        { groupId: "safe", name: "Safe", options: [{ value: "ask", name: "Ask" }] },
        { groupId: "bold", name: "Bold", options: [{ value: "auto", name: "Automatic" }] },
      ],
    },
    { configId: "fast", name: "Fast", type: "boolean", currentValue: false },
  ];
  const { chat } = await startChat({
    models: ["small", "large"],
    async run(turn) {
      const { model, config } = turn.session;
      if (turn.number === 1) await turn.patch({ configOptions });
      else await turn.emit({ type: "text_delta", text: `${model} ${config.mode} ${config.fast}` });
    },
  });
  await chat.send("first");
  await chat.user.selectOptions(await chat.find("combobox", "Mode"), "Automatic");
  await chat.user.selectOptions(await chat.find("combobox", "Model"), "large");
  await chat.user.click(await chat.find("checkbox", "Fast"));
  await chat.findByRole("checkbox", { checked: true });
  await chat.send("second");
  await chat.untilLogged("large auto true");
});

test("an app adds a button that writes, and changes or refuses what is sent", async () => {
  async function beforeSend(text) {
    if (text.startsWith("card")) throw new Error("No card numbers");
    return text.toUpperCase();
  }
  function Own(props) {
    const [, setDraft] = useDraft(props.sessionId);
    const quote = <button onClick={() => setDraft((text) => `${text} a-17`)}>Quote</button>;
    return <Composer {...props} actions={quote} beforeSend={beforeSend} />;
  }
  const { chat } = await startChat(echo, { components: { Composer: Own } });
  await chat.user.type(chat.field(), "order");
  await chat.click("Quote");
  await chat.click("Send");
  await chat.untilLogged("Heard ORDER A-17.");

  await chat.send("card 4242");
  await chat.findByText("Not sent: No card numbers");
  expect(chat.field().value).toBe("card 4242");
  expect(chat.log()).not.toContain("4242");
});

describe("in a room", () => {
  const room = {
    members: [
      { id: "coder", name: "Coder" },
      { id: "reviewer", name: "Reviewer", description: "Reads diffs" },
    ],
    run: (turn) => turn.emit({ type: "text_delta", text: "Looks fine.", author: "reviewer" }),
  };

  async function enter() {
    const { chat } = await startChat(room);
    await chat.click("New session");
    await chat.findByPlaceholderText("Ask anything, or @ an agent");
    return chat;
  }

  test("@ offers the members, Enter picks one, and the reply names its author", async () => {
    const chat = await enter();
    await chat.user.type(chat.field(), "@");
    expect(chat.getAllByRole("option")).toHaveLength(2);
    await chat.user.keyboard("{ArrowDown}{Enter}check");
    expect(chat.field().value).toBe("@reviewer check");
    await chat.user.keyboard("{Enter}");
    await chat.untilLogged("ReviewerLooks fine.");
  });

  test("a click completes the word at the caret", async () => {
    const chat = await enter();
    await chat.user.type(chat.field(), " please{Home}@C");
    await chat.user.click(chat.getByRole("option"));
    await chat.user.keyboard("now ");
    expect(chat.field().value).toBe("@coder now please");
  });

  test("Escape closes the picker, and an email address never opens it", async () => {
    const chat = await enter();
    await chat.user.type(chat.field(), "@c{Escape}");
    expect(chat.queryByRole("listbox")).toBeNull();
    await chat.user.keyboard(" me@c");
    expect(chat.queryByRole("listbox")).toBeNull();
  });
});
