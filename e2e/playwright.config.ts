import { availableParallelism } from "node:os";
import { defineConfig } from "@playwright/test";
import { launchOptions } from "./support/chromium.js";

export default defineConfig({
  testDir: "browser",
  tsconfig: "../tsconfig.json",
  fullyParallel: true,
  forbidOnly: Boolean(process.env.CI),
  retries: 0,
  workers: Math.min(2, availableParallelism()),
  reporter: "list",
  // Generous, because a timeout here only has to catch a hang.
  timeout: 90_000,
  expect: { timeout: 20_000 },
  use: { launchOptions: launchOptions() },
});
