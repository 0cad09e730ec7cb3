import { join } from "node:path";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { bundleOf } from "../../../e2e/bench/client/bundle-size.js";

const CEILING_BYTES = 20_000;

const entries = ["../../client/src/index.ts", "../src/index.ts"];
let bundle;

beforeAll(async () => {
  vi.stubEnv("NODE_ENV", "production");
  bundle = await bundleOf(entries.map((entry) => join(import.meta.dirname, entry)));
}, 60_000);
afterAll(() => vi.unstubAllEnvs());

test("client, reducer, store and hooks stay under their ceiling", () => {
  expect(bundle.bytes).toBeLessThanOrEqual(CEILING_BYTES);
});

test("the hooks bring in nothing of the components or the server, and no library but zustand", () => {
  const part = /node_modules\/[^/]+|react\/src\/\w+(?=\/)|client\/src|dev-server/;
  const parts = new Set(bundle.modules.flatMap((path) => part.exec(path) ?? []));
  expect(parts).toEqual(
    new Set(["client/src", "react/src/store", "react/src/hooks", "node_modules/zustand"]),
  );
});
