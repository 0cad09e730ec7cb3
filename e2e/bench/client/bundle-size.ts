import { gzipSync } from "node:zlib";
import { build, type Rolldown } from "vite";

const ENTRY = "bundle-entry";
const REACT = /^react(-dom)?($|\/)/;

export const PROVIDER_AND_HOOKS = ["AcpProvider", "useSession", "usePendingAsk", "useRoster"];

export interface Bundle {
  /** Minified and gzipped. */
  bytes: number;
  /** The path of each module that went in. */
  modules: string[];
  /** What it leaves to be imported. */
  imports: string[];
}

/** Vite's production build of all that these files export, or of only `names`, without React. */
export async function bundleOf(
  files: string[],
  external: string[] = [],
  names?: string[],
): Promise<Bundle> {
  const exported = names ? `{ ${names.join()} }` : "*";
  const source = files.map((file) => `export ${exported} from ${JSON.stringify(file)};`).join("\n");
  const { output } = (await build({
    configFile: false,
    logLevel: "error",
    mode: "production",
    resolve: { tsconfigPaths: true },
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
  const contents = output.map((file) => (file.type === "chunk" ? file.code : file.source));
  return {
    bytes: contents.reduce((sum, content) => sum + gzipSync(content, { level: 9 }).length, 0),
    imports: output.flatMap((file) => (file.type === "chunk" ? file.imports : [])),
    modules: output.flatMap((file) => (file.type === "chunk" ? file.moduleIds : [])),
  };
}
