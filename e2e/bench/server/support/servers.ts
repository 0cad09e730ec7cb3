import type { OurServer } from "./our-server.js";
import { spawnRemote, type Remote } from "./remote.js";

/** A process that has loaded the package, and has not opened a store yet. */
export function spawnOurServer(): Promise<Remote<OurServer>> {
  return spawnRemote("our-server.ts");
}

export async function startOurServer(
  ...options: Parameters<OurServer["start"]>
): Promise<Remote<OurServer> & { url: string }> {
  const server = await spawnOurServer();
  return { ...server, url: await server.call("start", ...options) };
}
