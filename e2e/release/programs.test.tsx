// @vitest-environment jsdom
import { join } from "node:path";
import { cleanup, fireEvent, render, screen } from "@testing-library/react";
import { createTestServer, demo } from "tantra-acp/server";
import { renderWithAcp } from "tantra-acp/testing";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { examplesIn, typeErrorsIn, writeModules } from "../../scripts/examples.js";
import { CHECKOUT, run } from "../package/project.js";
import { launchOptions } from "../support/chromium.js";
import { FIXTURES } from "./support/released.js";

const FOLDER = join(CHECKOUT, ".cache/release/examples");
const PLAYWRIGHT = {
  testMatch: ["readme-2.ts", "testing-1.ts"],
  use: { launchOptions: launchOptions() },
};

const files = examplesIn(join(FIXTURES, "examples.md")).map(({ heading, language, code }) => [
  `${heading}.${language}`,
  code,
]);
writeModules(FOLDER, [
  ...files,
  ["playwright.config.js", `export default ${JSON.stringify(PLAYWRIGHT)};`],
]);

const example = (name) =>
  import(join(FOLDER, files.find(([file]) => file.startsWith(`${name}.`))[0]));

afterEach(() => {
  cleanup();
  vi.unstubAllGlobals();
});

/** A server behind every address, since the examples name a fixed one. */
async function serve(scenario = demo) {
  const acp = await createTestServer({ scenario });
  onTestFinished(() => acp.close());
  vi.stubGlobal("WebSocket", function WebSocket(url) {
    return acp.webSocketFactory(url);
  });
  return acp;
}

test("every example of the release compiles, and every export is still there", () => {
  expect(typeErrorsIn(FOLDER)).toBe("");
}, 120_000);

test("its Playwright examples pass", async () => {
  expect(await run(FOLDER, "npx", "playwright", "test", "--workers=1")).toContain("2 passed");
}, 120_000);

describe("its Testing Library example", async () => {
  await example("testing-5");
});

test.each(["readme-1", "components-1"])("the app in %s gets a reply", async (name) => {
  await serve();
  const { App } = await example(name);
  render(<App />);
  fireEvent.change(screen.getByRole("textbox", { name: "Message" }), {
    target: { value: "stream 2" },
  });
  fireEvent.click(screen.getByRole("button", { name: "Send" }));
  await expect.poll(() => screen.queryByRole("log")?.textContent).toContain("1 2");
});

test("its hooks example deploys", async () => {
  const acp = await serve();
  const { App } = await example("react-1");
  render(<App id={await acp.seed()} />);
  fireEvent.click(screen.getByText("Deploy"));
  fireEvent.click(await screen.findByText("Run deploy?", {}, { timeout: 10_000 }));
  await expect.poll(() => document.body.textContent).toContain("Deployed.");
});

test.each([
  ["react-2", "Transcript", "The build is green"],
  ["react-3", "Approval", "production"],
  ["react-4", "Sessions", "deploy"],
  ["components-2", "Chat", "deploy"],
  ["components-3", "Minimal", "Allow"],
  ["components-4", "Chat", "deploy"],
  ["components-5", "Chat", "deploy"],
])("%s renders its %s", async (name, component, text) => {
  const acp = await serve();
  const id = await acp.seed({ prompts: ["deploy"] });
  const Component = (await example(name))[component];
  const { container } = renderWithAcp(<Component id={id} />, { acp });
  await expect.poll(() => container.textContent).toContain(text);
});

test.each([
  ["scenarios-1", [true], "Deployed."],
  ["scenarios-2", [], "One chunk, at once."],
  ["scenarios-3", ["large", "Ada", true], "Ordered."],
  ["scenarios-4", [], "The scout reports"],
])("%s plays", async (name, answers, text) => {
  const acp = await serve((await example(name)).default);
  const id = await acp.seed({ prompts: ["go"], answers });
  const { Transcript } = await example("react-2");
  const { container } = renderWithAcp(<Transcript id={id} />, { acp });
  await expect.poll(() => container.textContent).toContain(text);
});

test("its custom agent streams", async () => {
  vi.stubGlobal("complete", async function* (prompt) {
    yield* ["You said ", prompt];
  });
  const acp = await serve((await example("scenarios-5")).agent);
  const id = await acp.seed({ prompts: ["go"] });
  const { Transcript } = await example("react-2");
  const { container } = renderWithAcp(<Transcript id={id} />, { acp });
  await expect.poll(() => container.textContent).toBe("You said go");
});

// These two come last: they never disconnect, and would dial the servers of later tests.
test("its client example approves", async () => {
  const acp = await serve();
  vi.stubGlobal("confirm", () => true);
  await example("client-1");
  await expect.poll(() => acp.answers()).toMatchObject([{ response: { allow: true } }]);
});

test("its store example sends", async () => {
  const acp = await serve();
  await example("react-5");
  await expect.poll(() => acp.prompts()).toMatchObject([{ text: "hello" }]);
});
