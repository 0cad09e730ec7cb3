const { fireEvent, screen } = require("@testing-library/react");
const { createElement } = require("react");
const { scenario } = require("tantra-acp/server");
const { renderWithAcp } = require("tantra-acp/testing");
const { AgentChat } = require("tantra-acp/ui");

const cleanUp = scenario(async (t) => {
  await t.say(
    (await t.approve("Delete the branch?")) ? "Deleted." : "Kept.\n\n```ts\nlet a = 1\n```",
  );
});

describe("AgentChat", () => {
  test("denying keeps the branch", async () => {
    const { acp } = renderWithAcp(createElement(AgentChat), { scenario: cleanUp });
    fireEvent.change(screen.getByRole("textbox", { name: "Message" }), {
      target: { value: "tidy up" },
    });
    fireEvent.click(screen.getByRole("button", { name: "Send" }));
    fireEvent.click(await screen.findByRole("button", { name: "Deny" }, { timeout: 20_000 }));
    await screen.findByText("Kept.", {}, { timeout: 20_000 });
    expect(await acp.answers()).toMatchObject([{ response: { allow: false } }]);
  }, 60_000);
});
