import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { freePort } from "../../dev-server/test/cluster/support/postgres.js";
import { launchOptions } from "../support/chromium.js";
import { CHECKOUT, env, install, run, TARBALL } from "./project.js";

test("the Next.js example builds on the tarball, and passes its tests, also under faults", async () => {
  const project = mkdtempSync(join(tmpdir(), "tantra-acp-example-"));
  onTestFinished(() => rmSync(project, { recursive: true }));
  cpSync(join(CHECKOUT, "examples/next"), project, {
    recursive: true,
    filter: (path) => !/\/(node_modules|\.next|data)$/.test(path),
  });
  Object.assign(env, {
    NEXT_TELEMETRY_DISABLED: "1",
    CHROMIUM_PATH: launchOptions().executablePath,
    PORT: String(await freePort()),
  });

  await install(project, `tantra-acp@file:${TARBALL}`);
  await run(project, "npm", "run", "build");
  expect(await run(project, "npm", "test")).toContain("7 passed");
  const report = await run(
    project,
    "npx",
    "tantra-acp",
    "faults",
    "--budget=6",
    "--",
    "npm",
    "test",
    "refund",
  );
  expect(report).toMatch(/^Cases: (\d+ over budget, )?6 passed(, \d+ over budget)?$/m);
});
