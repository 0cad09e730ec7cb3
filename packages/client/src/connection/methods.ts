import type { ConfigOption } from "#protocol";
import type { Peer } from "./peer.js";

export interface OptionsResult {
  configOptions: ConfigOption[];
}

/** `apply` runs before the next frame is read. */
export function setOption(
  peer: Peer,
  { sessionId, configId, value }: { sessionId: string; configId: string; value: string | boolean },
  apply?: (result: OptionsResult) => void,
): Promise<OptionsResult> {
  const type = typeof value === "boolean" ? "boolean" : "id";
  return peer.call("session/set_config_option", { sessionId, configId, type, value }, apply);
}

export function rename(peer: Peer, sessionId: string, title: string): Promise<object> {
  return peer.call("_tantra_acp/session/rename", { sessionId, title });
}

/** False if the prompt is not in the queue. */
export async function withdraw(peer: Peer, sessionId: string, commandId: string): Promise<boolean> {
  const method = "_tantra_acp/session/withdraw_prompt";
  const result = await peer.call<{ withdrawn?: boolean }>(method, { sessionId, commandId });
  return result.withdrawn === true;
}
