import { isKnownBlock } from "tantra-acp/client";
import { expect, test } from "vitest";

test("a block is known only with the fields that its kind needs", () => {
  const known = [
    { type: "text", text: "" },
    { type: "image", data: "AA==", mimeType: "image/png" },
    { type: "resource_link", uri: "https://example.test", name: "a" },
    { type: "resource", resource: { uri: "a:b", text: "c" } },
  ];
  const others = [{ type: "text" }, { type: "audio" }, { type: "resource" }, { type: "later" }];
  expect([...known, ...others].filter(isKnownBlock)).toEqual(known);
});
