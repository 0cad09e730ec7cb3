import { defineConfig } from "@playwright/test";
import type { AcpTestOptions } from "tantra-acp/playwright";

const { PORT = "3200", CHROMIUM_PATH } = process.env;

export default defineConfig<AcpTestOptions>({
  testDir: "e2e",
  fullyParallel: true,
  use: {
    baseURL: `http://127.0.0.1:${PORT}`,
    launchOptions: { executablePath: CHROMIUM_PATH },
    chatRoute: "**/api/chat",
    // For when the app has moved to acpChatTransport.
    acpRoute: "**/acp",
  },
  // Needs `npm run build` first.
  webServer: {
    command: `vite preview --host 127.0.0.1 --port ${PORT} --strictPort`,
    url: `http://127.0.0.1:${PORT}`,
  },
});
