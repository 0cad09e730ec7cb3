import { spawn } from "node:child_process";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import { chromium, expect as expectPage } from "@playwright/test";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { launchOptions } from "../support/chromium.js";
import { CHECKOUT, emptyProject, env, install, pinned, run, TARBALL } from "./project.js";

test("publint finds nothing", async () => {
  expect(await run(CHECKOUT, "npx", "publint", "--strict", TARBALL)).toContain("All good");
});

test("every entry point resolves with its types", async () => {
  const flags = ["--profile", "esm-only", "--exclude-entrypoints", "ui.css"];
  expect(await run(CHECKOUT, "npx", "attw", TARBALL, ...flags)).toContain(
    '"tantra-acp/server/node"',
  );
});

describe.each([
  ["the tarball", TARBALL],
  ["a git URL", `git+${pathToFileURL(CHECKOUT).href}`],
])("installed from %s", (_source, specifier) => {
  let project: string;

  beforeAll(async () => {
    project = emptyProject();
    await install(project, specifier);
  });
  afterAll(() => rmSync(project, { recursive: true }));

  test("npx serves the playground, with nothing else installed", async () => {
    const args = ["--no", "--", "tantra-acp", "--port", "0", "--scenario", "release.ts"];
    // npx starts the server as a child, so the whole group is what must be ended.
    const npx = spawn("npx", args, {
      cwd: project,
      env,
      detached: true,
      stdio: ["ignore", "pipe", "inherit"],
    });
    onTestFinished(() => void process.kill(-npx.pid!, "SIGKILL"));
    const { value: line } = await createInterface(npx.stdout)[Symbol.asyncIterator]().next();

    const browser = await chromium.launch(launchOptions());
    onTestFinished(() => browser.close());
    const page = await browser.newPage();
    await page.goto(/http:\/\/127\.0\.0\.1:\d+/.exec(line)![0]);
    await page.getByRole("textbox", { name: "Message" }).fill("ship it");
    await page.getByRole("button", { name: "Send" }).click();
    await page.getByRole("alertdialog").getByRole("button", { name: "Allow" }).click();

    await expectPage(page.getByRole("log")).toContainText("Deployed.", { timeout: 30_000 });
    expect(existsSync(join(project, ".tantra-acp/sessions.db"))).toBe(true);
    expect(existsSync(join(project, "node_modules/react"))).toBe(false);
  });

  test.each(["18", "19"])("the imports work, with their types, on React %s", async (major) => {
    const react = ["react", "react-dom", "@types/react", "@types/react-dom"].map(
      (name) => `${name}@${major}`,
    );
    const tools = ["typescript", "@types/node", "@playwright/test", "vitest", "jsdom", "msw"];
    await install(
      project,
      ...react,
      ...pinned(...tools, "@testing-library/react", "@testing-library/dom"),
    );

    await run(project, "npx", "tsc");
    const { version, html, reply } = JSON.parse(await run(project, "node", "out/render.js"));
    expect(version).toMatch(new RegExp(`^${major}\\.`));
    expect(html).toContain("<p>waiting</p>");
    expect(html).toContain("New session");
    expect(reply).toMatchObject({ kind: "agent", text: "You said hi", final: true });

    expect(await run(project, "npx", "vitest", "run", "release.test.tsx", "--no-color")).toContain(
      "2 passed",
    );
  });

  test("a team's Playwright test passes", async () => {
    expect(await run(project, "npx", "playwright", "test", "release.spec.ts")).toContain(
      "1 passed",
    );
  });
});
