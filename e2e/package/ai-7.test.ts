import { cpSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { CHECKOUT, emptyProject, install, pinned, run, TARBALL, useNode24 } from "./project.js";

test("on Node 24, aiSdkAgent passes its tests with ai 7", async () => {
  const project = emptyProject();
  onTestFinished(() => rmSync(project, { recursive: true }));
  await useNode24(project);
  await install(
    project,
    TARBALL,
    "ai@7",
    "@ai-sdk/mcp@2",
    "@ai-sdk/react@4",
    "@ai-sdk/openai-compatible@3",
    ...["anthropic", "openai", "google"].map((provider) => `@ai-sdk/${provider}@4`),
    ...pinned("vitest", "react", "fast-check", "@modelcontextprotocol/server"),
    ...pinned("typescript", "@types/node", "@types/react"),
  );
  cpSync(join(CHECKOUT, "dev-server/test/ai-sdk"), join(project, "ai-sdk"), { recursive: true });

  const check = { extends: "./tsconfig.json", include: ["ai-sdk/typed-cards.tsx"] };
  writeFileSync(join(project, "tsconfig.cards.json"), JSON.stringify(check));
  await run(project, "npx", "tsc", "--noEmit", "-p", "tsconfig.cards.json");

  const flags = ["--testTimeout=30000", "--expect.poll.timeout=10000", "--reporter=json"];
  const report = JSON.parse(await run(project, "npx", "vitest", "run", "ai-sdk/", ...flags));
  // The tests that only version 7 can run must not have been skipped. One test is of version 6 alone.
  expect(report).toMatchObject({ success: true, numPendingTests: 1 });
});
