import { acpDevServer } from "tantra-acp/vite";
import { defineConfig } from "vite";

// In development the scenario stands in for the backend, at /api/chat and at /acp.
export default defineConfig({ plugins: [acpDevServer({ scenario: "scenario.ts" })] });
