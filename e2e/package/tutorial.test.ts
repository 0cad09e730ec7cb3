import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { examplesIn } from "../../scripts/examples.js";
import { launchOptions } from "../support/chromium.js";
import { CHECKOUT, install, pinned, run, TARBALL } from "./project.js";

/** What Vite's template has, less what the tutorial replaces. */
const TEMPLATE = {
  "package.json": JSON.stringify({ private: true, type: "module" }),
  "index.html": '<div id="root"></div><script type="module" src="/src/main.tsx"></script>',
  "src/main.tsx": `import { createRoot } from "react-dom/client";
import App from "./App";
createRoot(document.getElementById("root")).render(<App />);`,
  "installed-browser.config.ts": `import config from "./playwright.config";
export default { ...config, timeout: 120_000, use: { ...config.use, launchOptions: ${JSON.stringify(launchOptions())} } };`,
};

test("the tutorial's files make an app whose test passes", async () => {
  const project = mkdtempSync(join(tmpdir(), "tantra-acp-tutorial-"));
  onTestFinished(() => rmSync(project, { recursive: true }));
  const named = examplesIn(join(CHECKOUT, "docs/start/tutorial.md")).flatMap(({ code }) => {
    const [, name] = /^\/\/ (\S+)\n/.exec(code) ?? [];
    return name ? [[name, code]] : [];
  });
  for (const [name, text] of [...Object.entries(TEMPLATE), ...named]) {
    mkdirSync(dirname(join(project, name)), { recursive: true });
    writeFileSync(join(project, name), text);
  }
  await install(
    project,
    TARBALL,
    ...pinned("react", "react-dom", "vite", "@vitejs/plugin-react", "@playwright/test"),
  );
  expect(
    await run(project, "npx", "playwright", "test", "-c", "installed-browser.config.ts"),
  ).toContain("1 passed");
});
