import { expect, test } from "vitest";
import { FEATURES } from "#protocol";
import { serve } from "./support/serve.js";

async function confirmed(features, options?) {
  const { connect } = await serve(options);
  const client = await connect();
  const meta = { tantra: { version: 1 }, "tantra-acp": { version: 1, features } };
  const { capabilities } = await client.initialize({ _meta: meta });
  return capabilities._meta["tantra-acp"];
}

test("the server confirms the features that both sides know", async () => {
  const features = ["from_a_later_release", 7, ...FEATURES];
  expect(await confirmed(features)).toEqual({ version: 1, features: FEATURES });
  expect(await confirmed([])).toEqual({ version: 1, features: [] });
});

test.each([undefined, "all"])("a client whose list is %s gets version 1 alone", async (list) => {
  expect(await confirmed(list)).toEqual({ version: 1 });
});

test("a server without the extensions has no features", async () => {
  expect(await confirmed(FEATURES, { extensions: false })).toBeUndefined();
});
