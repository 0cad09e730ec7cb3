import react from "@vitejs/plugin-react";
import { tsImport } from "tsx/esm/api";
import { defineConfig, type Plugin } from "vite";

/** Through tsx, because Vite loads its config without the paths that map our name to the source. */
async function devServer(): Promise<Plugin> {
  const { acpDevServer } = await tsImport("tantra-acp/vite", import.meta.url);
  return acpDevServer();
}

export default defineConfig(({ command }) => ({
  // Relative, so that the server can mount the playground under any path.
  base: "./",
  plugins: [react(), command === "serve" && devServer()],
  resolve: { tsconfigPaths: true },
  build: {
    outDir: "../dist/playground",
    emptyOutDir: true,
    rolldownOptions: {
      // It warns whenever a build is slow, which says only that the machine is busy.
      checks: { bundlerTimings: false },
      // With React in it, the first chunk is over the size at which Vite warns.
      output: {
        codeSplitting: { groups: [{ name: "react", test: /node_modules.react(-dom)?\b/ }] },
      },
      // The components need the features at once, so the store's late import of them rightly makes
      // no chunk. An app is not warned of that, because it has the store in node_modules.
      onLog(level, log, print) {
        const expected =
          log.code === "INEFFECTIVE_DYNAMIC_IMPORT" && log.message.includes("features/index.ts");
        if (!expected) print(level, log);
      },
    },
  },
}));
