import { join } from "node:path";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { bundleOf, PROVIDER_AND_HOOKS } from "../../../e2e/bench/client/bundle-size.js";

/** The 24 kB target is missed: see docs/internals/performance.md. This keeps the gap from growing. */
const CEILING_BYTES = 29_100;

let bundle;

beforeAll(async () => {
  vi.stubEnv("NODE_ENV", "production");
  bundle = await bundleOf([join(import.meta.dirname, "../src/index.ts")], [], PROVIDER_AND_HOOKS);
}, 60_000);
afterAll(() => vi.unstubAllEnvs());

test("the provider and the three hooks stay under their ceiling (the 24 kB target is missed)", () => {
  expect(bundle.bytes).toBeLessThanOrEqual(CEILING_BYTES);
});

test("the features, and the dialect for plain agents, load only at their first use", () => {
  expect(Object.keys(bundle.lazy).sort()).toEqual(["dialect", "features", "file-bytes"]);
});

test("the hooks bring in nothing of the components or the server, and no library but zustand and, for files, mrmime", () => {
  const part = /node_modules\/[^/]+|react\/src\/\w+(?=\/)|client\/src|dev-server/;
  const parts = new Set(bundle.modules.flatMap((path) => part.exec(path) ?? []));
  expect(parts).toEqual(
    new Set([
      "client/src",
      "react/src/store",
      "react/src/hooks",
      "react/src/features",
      "node_modules/zustand",
      "node_modules/mrmime",
    ]),
  );
});

test("the components stay within their 80 kB, and only what has a plain form loads late", async () => {
  const ui = await bundleOf(
    [join(import.meta.dirname, "../src/ui/index.ts")],
    ["tantra-acp/client", "tantra-acp/react"],
  );
  expect(ui.bytes).toBeLessThanOrEqual(80_000);
  expect(Object.keys(ui.lazy).sort()).toEqual(["all-entities", "highlighter", "mathml"]);
}, 60_000);

test("the store imports no React", async () => {
  const { imports } = await bundleOf([join(import.meta.dirname, "../src/store/index.ts")]);
  expect([imports, bundle.imports.includes("react")]).toEqual([[], true]);
});

test("acpChatTransport adds at most 5 kB to the store, and imports neither React nor the SDK", async () => {
  const [store, transport] = ["store/index.ts", "use-chat/transport.ts"].map((path) =>
    join(import.meta.dirname, "../src", path),
  );
  const alone = await bundleOf([store]);
  const both = await bundleOf([store, transport], ["ai"]);
  expect(both.bytes - alone.bytes).toBeLessThanOrEqual(5000);
  expect(both.imports).toEqual([]);
}, 60_000);
