import { EXTENSION_VERSION, PACKAGE_VERSION, PROFILE_VERSION, PROTOCOL_VERSION } from "#protocol";
import { TantraAcpError } from "../errors.js";
import type { Params } from "./peer.js";

export interface InitializeResult {
  protocolVersion?: number;
  capabilities?: { _meta?: Record<string, { version?: number } | undefined> };
}

export function initializeParams(clientId: string): Params {
  return {
    protocolVersion: PROTOCOL_VERSION,
    info: { name: "tantra-acp", version: PACKAGE_VERSION },
    capabilities: {
      elicitation: { form: {} },
      _meta: {
        tantra: { version: PROFILE_VERSION },
        "tantra-acp": { version: EXTENSION_VERSION, clientId },
      },
    },
  };
}

/** Says whether the server has the extensions, and throws if it lacks even the profile. */
export function negotiate({ protocolVersion, capabilities }: InitializeResult): boolean {
  const meta = capabilities?._meta;
  if (protocolVersion !== PROTOCOL_VERSION || meta?.tantra?.version !== PROFILE_VERSION) {
    const message = "The server does not speak ACP v2 with the tantra profile";
    throw new TantraAcpError("profile_unsupported", message);
  }
  return meta["tantra-acp"]?.version === EXTENSION_VERSION;
}
