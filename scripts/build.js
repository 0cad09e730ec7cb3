import { execSync } from "node:child_process";
import { chmodSync, rmSync } from "node:fs";
import { build } from "vite";

rmSync("dist", { recursive: true, force: true });
execSync("tsc -p tsconfig.build.json", { stdio: "inherit" });
chmodSync("dist/dev-server/src/cli/main.js", 0o755);

// The stylesheet ships as one file, so that it also works from a plain <link>.
await build({
  configFile: false,
  logLevel: "warn",
  build: {
    outDir: "dist/packages/react/src/ui",
    emptyOutDir: false,
    cssMinify: false,
    rolldownOptions: {
      checks: { bundlerTimings: false },
      input: "packages/react/src/ui/ui.css",
      output: { assetFileNames: "ui.css" },
    },
  },
});

await build({ root: "playground", logLevel: "warn" });
