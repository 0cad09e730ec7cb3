import { defineConfig } from "@playwright/test";

const { PORT = "3100", CHROMIUM_PATH } = process.env;

export default defineConfig({
  testDir: "e2e",
  fullyParallel: true,
  // Some tests sign in on two browsers, which is slow on a small machine.
  timeout: 120_000,
  expect: { timeout: 30_000 },
  use: { baseURL: `http://127.0.0.1:${PORT}`, launchOptions: { executablePath: CHROMIUM_PATH } },
  // Needs `npm run build` first.
  webServer: {
    command: "npm start",
    url: `http://127.0.0.1:${PORT}/sign-in`,
    env: {
      PORT,
      DATA: "test-results/data",
      OPENAI_API_KEY: "",
    },
  },
});
