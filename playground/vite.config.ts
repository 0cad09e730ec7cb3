import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  // Relative, so that the server can mount the playground under any path.
  base: "./",
  plugins: [react()],
  resolve: { tsconfigPaths: true },
  build: { outDir: "../dist/playground", emptyOutDir: true },
  // `vite playground` talks to a server that was started with its defaults.
  server: { proxy: { "/acp": { target: "ws://127.0.0.1:4780", ws: true } } },
});
