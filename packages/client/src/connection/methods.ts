import type { ConfigOption, OptionValue } from "#protocol";
import type { Params, Peer } from "./peer.js";

export interface OptionsResult {
  configOptions: ConfigOption[];
}

/** With a command id, a server with the extensions applies a repeated request only once. */
function once(commandId: string | undefined): Params {
  return commandId ? { _meta: { tantra: { commandId } } } : {};
}

/** `apply` runs before the next frame is read. */
export function setOption(
  peer: Peer,
  {
    sessionId,
    configId,
    value,
    commandId,
  }: OptionValue & { sessionId: string; commandId?: string },
  apply?: (result: OptionsResult) => void,
): Promise<OptionsResult> {
  const type = typeof value === "boolean" ? "boolean" : "id";
  const params = { sessionId, configId, type, value, ...once(commandId) };
  return peer.call("session/set_config_option", params, apply);
}

export function rename(
  peer: Peer,
  sessionId: string,
  title: string,
  commandId?: string,
): Promise<object> {
  return peer.call("_tantra_acp/session/rename", { sessionId, title, ...once(commandId) });
}

/** False if the prompt is not in the queue. */
export async function withdraw(peer: Peer, sessionId: string, commandId: string): Promise<boolean> {
  const method = "_tantra_acp/session/withdraw_prompt";
  const result = await peer.call<{ withdrawn?: boolean }>(method, { sessionId, commandId });
  return result.withdrawn === true;
}
