import { availableParallelism } from "node:os";
import { defaultExclude, defineConfig } from "vitest/config";

/** These start PostgreSQL and several server processes. */
const CLUSTER = [
  "dev-server/test/cluster/**/*.test.ts",
  "dev-server/test/journal/postgres-*.test.ts",
  "e2e/chaos/cluster.test.ts",
];
/** Each of these tests starts the CLI as a process. */
const CLI = ["dev-server/test/cli/*.test.ts"];
/** Loading the product anew for each file would take longer than all of the tests do. */
const SHARED_MODULES = { isolate: false, unstubGlobals: true };
/** A process that compiles the product as it starts takes seconds, and more on a busy machine. */
const STARTS_PROCESSES = { testTimeout: 90_000 };
/** For suites that install packages or fill a heap. */
const PATIENT = { testTimeout: 1_200_000, hookTimeout: 600_000 };

export default defineConfig({
  resolve: { tsconfigPaths: true },
  test: {
    // The default keeps one core free, which is half of a small machine.
    maxWorkers: availableParallelism(),
    experimental: { fsModuleCache: true },
    // Generous, because a timeout here only has to catch a hang.
    testTimeout: 30_000,
    expect: { poll: { interval: 5, timeout: 10_000 } },
    projects: [
      {
        name: "node",
        ...SHARED_MODULES,
        include: ["{packages/*,dev-server}/test/**/*.test.ts"],
        exclude: [...defaultExclude, ...CLUSTER, ...CLI],
      },
      {
        name: "dom",
        ...SHARED_MODULES,
        environment: "jsdom",
        include: ["{packages/*,dev-server}/test/**/*.test.tsx"],
        setupFiles: ["packages/react/test/setup.ts"],
      },
      { name: "cli", include: CLI, ...STARTS_PROCESSES },
      { name: "chaos", include: ["e2e/chaos/*.test.ts"], exclude: CLUSTER },
      { name: "cluster", include: CLUSTER, ...STARTS_PROCESSES },
      // A Python that was just installed takes long to import its modules, and more so on a busy machine.
      {
        name: "interop",
        include: ["e2e/interop/**/*.test.ts"],
        testTimeout: 120_000,
        hookTimeout: 120_000,
      },
      { name: "limits", include: ["e2e/limits/*.test.ts"], ...PATIENT },
      {
        name: "package",
        include: ["e2e/package/*.test.ts"],
        globalSetup: "e2e/package/pack.ts",
        ...PATIENT,
      },
      { name: "release", include: ["e2e/release/*.test.{ts,tsx}"] },
    ].map((test) => ({ extends: true, test })),
  },
});
