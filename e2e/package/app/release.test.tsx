// @vitest-environment jsdom
import { fireEvent, screen } from "@testing-library/react";
import { acpHandlers } from "tantra-acp/msw";
import { renderWithAcp } from "tantra-acp/testing";
import { AgentChat } from "tantra-acp/ui";
import { expect, test, vi } from "vitest";
import release from "./release.js";

test("an approval is answered under Testing Library, with no warning", async () => {
  const warn = vi.spyOn(console, "error");
  const { acp } = renderWithAcp(<AgentChat />, { scenario: release });
  await acp.release("built");
  fireEvent.change(await screen.findByRole("textbox", { name: "Message" }), {
    target: { value: "ship it" },
  });
  fireEvent.click(screen.getByRole("button", { name: "Send" }));
  fireEvent.click(await screen.findByRole("button", { name: "Allow" }, { timeout: 20_000 }));
  await screen.findByText("Deployed.", undefined, { timeout: 20_000 });
  expect(warn).not.toHaveBeenCalled();
}, 60_000);

test("the msw handlers load", () => {
  expect(acpHandlers).toBeTypeOf("function");
});
