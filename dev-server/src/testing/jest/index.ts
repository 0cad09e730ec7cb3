import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

/** The members of Jest's config that `withAcp` adds to. Any others pass through. */
export interface JestConfig {
  testEnvironment?: string;
  preset?: string | null;
  setupFiles?: string[];
  transform?: Record<string, unknown>;
  transformIgnorePatterns?: string[];
}

const pathOf = (name: string): string => fileURLToPath(new URL(name, import.meta.url));

/**
 * Lets Jest load this package, which is ES modules only, and gives its jsdom the globals that the
 * test server needs. Your own transforms stay as they are.
 *
 * @example
 * // jest.config.mjs
 * export default withAcp({ testEnvironment: "jsdom" });
 */
export function withAcp<Config extends JestConfig>(config: Config = {} as Config): Config {
  const { setupFiles = [], transformIgnorePatterns = ["/node_modules/"], preset } = config;
  // Naming any transform turns Jest's default one off.
  const { transform = preset ? {} : { "\\.[jt]sx?$": "babel-jest" } } = config;
  const ours = `/node_modules/(?:${esModulePackages().join("|")})/`;
  return {
    ...config,
    setupFiles: [pathOf("globals.js"), ...setupFiles],
    transform: { [`${ours}.*\\.m?js$`]: pathOf("transformer.js"), ...transform },
    transformIgnorePatterns: transformIgnorePatterns.map(
      (pattern) => `^(?!.*${ours}).*(?:${pattern})`,
    ),
  };
}

/** This package, and those of its dependencies that can run in a page. */
function esModulePackages(): string[] {
  const manifest = readFileSync(
    fileURLToPath(import.meta.resolve("tantra-acp/package.json")),
    "utf8",
  );
  const { name, dependencies } = JSON.parse(manifest) as { name: string; dependencies: object };
  return [name, ...Object.keys(dependencies).filter((other) => !COMMON_JS.includes(other))];
}

/** Jest loads these as they are, and transforming them would only cost time. */
const COMMON_JS = ["cross-spawn", "jiti", "ws", "zod", "zustand"];
