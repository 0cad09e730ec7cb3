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
        test: { name: "node", include: ["{packages/*,dev-server}/test/**/*.test.ts"] },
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
    ],
  },
});
