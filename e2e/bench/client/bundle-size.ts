import { gzipSync } from "node:zlib";
import { build, type Rolldown } from "vite";

const ENTRY = "bundle-entry";
const REACT = /^react(-dom)?($|\/)/;

/** The gzipped bytes of Vite's production build of all that these files export, without React. */
export async function bundleSize(files: string[], external: string[] = []): Promise<number> {
  const source = files.map((file) => `export * from ${JSON.stringify(file)};`).join("\n");
  const { output } = (await build({
    configFile: false,
    logLevel: "error",
    mode: "production",
    plugins: [
      {
        name: ENTRY,
        resolveId: (id) => (id === ENTRY ? id : null),
        load: (id) => (id === ENTRY ? source : null),
      },
    ],
    build: {
      write: false,
      rolldownOptions: {
        input: ENTRY,
        external: [REACT, ...external],
        preserveEntrySignatures: "strict",
      },
    },
  })) as Rolldown.RolldownOutput;
  return output
    .map((file) => gzipSync(file.type === "chunk" ? file.code : file.source, { level: 9 }).length)
    .reduce((sum, bytes) => sum + bytes);
}
