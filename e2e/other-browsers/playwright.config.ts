import { defineConfig } from "@playwright/test";

/** Playwright only runs these tests. `drivers.ts` drives the browsers. */
export default defineConfig({
  tsconfig: "../../tsconfig.json",
  forbidOnly: Boolean(process.env.CI),
  workers: 1,
  reporter: "list",
  // Generous, because a timeout here only has to catch a hang.
  timeout: 90_000,
  expect: { timeout: 20_000 },
  projects: [{ name: "firefox" }, { name: "webkit" }],
});
