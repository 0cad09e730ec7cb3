import type { OurServer } from "./our-server.js";
import { spawnRemote, type Remote } from "./remote.js";

export async function startOurServer(
  ...options: Parameters<OurServer["start"]>
): Promise<Remote<OurServer> & { url: string }> {
  const server = await spawnRemote<OurServer>("our-server.ts");
  return { ...server, url: await server.call("start", ...options) };
}
