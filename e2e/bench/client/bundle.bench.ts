import { join } from "node:path";
import { CHECKOUT, compiled, peerEntry, size, type Row } from "../harness/index.js";
import { bundleSize } from "./bundle-size.js";

export default async function bundle(): Promise<Row[]> {
  const client = compiled("tantra-acp/client");
  const hooks = await bundleSize([client, compiled("tantra-acp/react")]);
  const clientAlone = await bundleSize([client]);
  const peer = await bundleSize([peerEntry("use-acp")]);
  const ui = await bundleSize(
    [compiled("tantra-acp/ui")],
    ["tantra-acp/client", "tantra-acp/react"],
  );
  const css = await bundleSize([join(CHECKOUT, "packages/react/src/ui/ui.css")]);
  return [
    {
      work: "Bundle of client, reducer, store and hooks",
      figures: `client and reducer alone ${size(clientAlone)}; \`use-acp\` ${size(peer)}`,
      result: hooks / 1000,
      unit: " kB",
      target: { atMost: 14 },
    },
    {
      work: "Bundle of `tantra-acp/ui`, on top of that",
      figures: `${size(ui)}, and ${size(css)} of CSS`,
    },
  ];
}
