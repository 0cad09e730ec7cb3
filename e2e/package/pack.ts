import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { CHECKOUT, run, TARBALL } from "./project.js";

export default async function pack(): Promise<void> {
  mkdirSync(dirname(TARBALL), { recursive: true });
  await run(CHECKOUT, "npm", "pack", "--pack-destination", dirname(TARBALL));
}
