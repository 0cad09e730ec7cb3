import { execSync } from "node:child_process";
import { copyFileSync, mkdirSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

export const CHECKOUT = resolve(import.meta.dirname, "../../..");
export const CACHE = join(CHECKOUT, ".cache/bench");

/**
 * Compiles the package into a new folder, and returns it. Under the `tsconfig.json` there, tsx
 * resolves `tantra-acp/…` to the compiled files, so a benchmark measures the code that ships.
 */
export function buildPackage(): string {
  mkdirSync(CACHE, { recursive: true });
  const folder = mkdtempSync(join(CACHE, "build-"));
  const manifest = join(CHECKOUT, "package.json");
  copyFileSync(manifest, join(folder, "package.json"));
  execSync(`npx tsc -p tsconfig.build.json --noCheck --outDir "${join(folder, "dist")}"`, {
    cwd: CHECKOUT,
    stdio: "inherit",
  });

  const { name, exports, imports } = JSON.parse(readFileSync(manifest, "utf8"));
  const paths = Object.entries<string>({ ...exports, ...imports }).map(([specifier, file]) => [
    specifier.replace(/^\./, name),
    [file],
  ]);
  const compilerOptions = { jsx: "react-jsx", paths: Object.fromEntries(paths) };
  const include = [join(CHECKOUT, "e2e")];
  writeFileSync(join(folder, "tsconfig.json"), JSON.stringify({ compilerOptions, include }));
  return folder;
}

/** In a benchmark: the compiled file behind one of the package's exports. */
export function compiled(specifier: string): string {
  return fileURLToPath(import.meta.resolve(specifier));
}

/** In a benchmark: a new folder, which goes when the run ends. */
export function scratchFolder(): string {
  return mkdtempSync(join(dirname(process.env.TSX_TSCONFIG_PATH!), "scratch-"));
}
