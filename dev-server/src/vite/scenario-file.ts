import { existsSync } from "node:fs";
import type { ViteDevServer } from "vite";
import { PublicError, type Agent } from "../runtime/index.js";
import { messageOf } from "../support/logger.js";
import { isRecordingFile, loadRecording } from "../testing/recording/load.js";

/** A scenario on disk. Vite loads it, so the app's aliases work and its imports are watched. */
export class ScenarioFile {
  readonly #path: string;
  readonly #vite: ViteDevServer;

  constructor(path: string, vite: ViteDevServer) {
    this.#path = path;
    this.#vite = vite;
    // It may be outside the root.
    vite.watcher.add(path);
  }

  async load(): Promise<Agent> {
    const path = this.#path;
    if (isRecordingFile(path)) {
      return loadRecording(path).catch((cause: unknown) => {
        throw new PublicError(messageOf(cause), { cause });
      });
    }
    if (!existsSync(path)) throw new PublicError(`Cannot load ${path}: there is no such file`);
    const loaded = await this.#vite.ssrLoadModule(path).catch((cause: unknown) => {
      throw new PublicError(`Cannot load ${path}: ${messageOf(cause)}`, { cause });
    });
    const scenario = loaded.default as Partial<Agent> | null | undefined;
    if (typeof scenario?.run === "function") return scenario as Agent;
    throw new PublicError(
      `${path} has no scenario: write \`export default scenario(async (t) => { … })\``,
    );
  }

  /** Whether `file` is the scenario, or something that it imports. */
  dependsOn(file: string): boolean {
    const modules = new Set(this.#vite.moduleGraph.getModulesByFile(file));
    for (const module of modules) for (const importer of module.importers) modules.add(importer);
    return file === this.#path || [...modules].some((module) => module.file === this.#path);
  }
}
