import { defineConfig } from "@playwright/test";

// A run of its own, whose report fixture.spec.ts reads.
export default defineConfig({ testMatch: "sample.ts", tsconfig: "../../../../tsconfig.json" });
