import { gzipSync } from "node:zlib";
import { build, type Rolldown } from "vite";

const ENTRY = "bundle-entry";
const REACT = /^react(-dom)?($|\/)/;

export const PROVIDER_AND_HOOKS = ["AcpProvider", "useSession", "usePendingAsk", "useRoster"];

export interface Bundle {
  /** What loads at once, minified and gzipped. */
  bytes: number;
  /** The same for each part that loads on first use, by its name. */
  lazy: Record<string, number>;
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
        // As in an app, code that a lazy part shares stays in the first file.
        preserveEntrySignatures: "allow-extension",
      },
    },
  })) as Rolldown.RolldownOutput;
  const bytesOf = (file: (typeof output)[number]): number =>
    gzipSync(file.type === "chunk" ? file.code : file.source, { level: 9 }).length;
  const chunks = output.filter((file) => file.type === "chunk");
  const eager = new Set(chunks.filter(({ isEntry }) => isEntry));
  // A set visits what is added to it meanwhile. What only lazy parts share is lazy too.
  for (const { imports } of eager)
    for (const chunk of chunks) if (imports.includes(chunk.fileName)) eager.add(chunk);
  const lazy: (typeof output)[number][] = chunks.filter((chunk) => !eager.has(chunk));
  return {
    bytes: output.reduce((sum, file) => sum + (lazy.includes(file) ? 0 : bytesOf(file)), 0),
    lazy: Object.fromEntries(lazy.map((file) => [file.name!, bytesOf(file)])),
    imports: output
      .flatMap((file) => (file.type === "chunk" ? file.imports : []))
      .filter((name) => !output.some(({ fileName }) => fileName === name)),
    modules: output.flatMap((file) => (file.type === "chunk" ? file.moduleIds : [])),
  };
}
