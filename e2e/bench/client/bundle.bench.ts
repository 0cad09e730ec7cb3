import { join } from "node:path";
import { CHECKOUT, compiled, peerEntry, size, type Row } from "../harness/index.js";
import { bundleOf, PROVIDER_AND_HOOKS } from "./bundle-size.js";

export default async function bundle(): Promise<Row[]> {
  const client = compiled("tantra-acp/client");
  const hooks = await bundleOf([compiled("tantra-acp/react")], [], PROVIDER_AND_HOOKS);
  const clientAlone = await bundleOf([client]);
  const peer = await bundleOf([peerEntry("use-acp")]);
  const ui = await bundleOf([compiled("tantra-acp/ui")], ["tantra-acp/client", "tantra-acp/react"]);
  const css = await bundleOf([join(CHECKOUT, "packages/react/src/ui/ui.css")]);
  return [
    {
      work: "Bundle of `AcpProvider` and the three hooks",
      figures: `client and reducer alone ${size(clientAlone.bytes)}; all of \`use-acp\` ${size(peer.bytes)}`,
      result: hooks.bytes / 1000,
      unit: " kB",
      target: { atMost: 24 },
    },
    {
      work: "Bundle of `tantra-acp/ui` on top of that, before anything loads lazily",
      figures: `and ${size(css.bytes)} of CSS; on first use, highlighter ${size(ui.lazy.highlighter)}, math ${size(ui.lazy.mathml)} and rare entities ${size(ui.lazy["all-entities"])}`,
      result: ui.bytes / 1000,
      unit: " kB",
      target: { atMost: 80 },
    },
  ];
}
