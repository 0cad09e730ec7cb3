import { defineConfig } from "vitest/config";

export default defineConfig({
  resolve: { tsconfigPaths: true },
  test: {
    // Generous, because a timeout here only has to catch a hang.
    testTimeout: 30_000,
    expect: { poll: { interval: 5, timeout: 10_000 } },
    projects: [
      {
        extends: true,
        test: {
          name: "node",
          include: ["{packages/*,dev-server}/test/**/*.test.ts", "e2e/chaos/*.test.ts"],
        },
      },
      {
        extends: true,
        test: {
          name: "dom",
          environment: "jsdom",
          include: ["{packages/*,dev-server}/test/**/*.test.tsx"],
          setupFiles: ["packages/react/test/setup.ts"],
        },
      },
      { extends: true, test: { name: "interop", include: ["e2e/interop/**/*.test.ts"] } },
      {
        extends: true,
        // These install real packages.
        test: {
          name: "package",
          include: ["e2e/package/*.test.ts"],
          testTimeout: 600_000,
          hookTimeout: 600_000,
        },
      },
    ],
  },
});
