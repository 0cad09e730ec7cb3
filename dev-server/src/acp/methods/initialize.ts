import { EXTENSION_VERSION, PACKAGE_VERSION, PROFILE_VERSION, PROTOCOL_VERSION } from "#protocol";
import { sharedFeatures } from "#protocol";
import { Params, parse } from "../params.js";
import { fileLimits, promptCapabilities } from "../prompt-content.js";
import type { Method } from "./method.js";

export const initialize: Method = async ({ peer }, params) => {
  const { capabilities } = parse(Params.initialize, params);
  const { name, extensions = true } = peer.host.options;
  const profile = capabilities?._meta?.tantra;
  const extension = profile && extensions ? capabilities?._meta?.["tantra-acp"] : undefined;

  peer.dialect = extension ? "extended" : profile ? "profile" : "plain";
  peer.clientId = extension?.clientId;
  peer.features = sharedFeatures(extension?.features).filter(
    (feature) => feature !== "live_list" || peer.host.runtime.hasListings,
  );
  peer.fillsForms = capabilities?.elicitation?.form !== undefined;
  peer.opensUrls = capabilities?.elicitation?.url !== undefined;

  return {
    protocolVersion: PROTOCOL_VERSION,
    capabilities: {
      session: {
        prompt: promptCapabilities(peer.host),
        mcp: {},
        delete: {},
        fork: peer.has("forks") ? {} : undefined,
        options: peer.has("suggestions") ? {} : undefined,
      },
      _meta: {
        tantra: { version: PROFILE_VERSION },
        "tantra-acp": extension && {
          version: EXTENSION_VERSION,
          // A client that lists none is answered exactly as version 1 of the extensions says.
          features: extension.features && peer.features,
          files: peer.has("files") ? fileLimits(peer.host) : undefined,
        },
      },
    },
    info: { name, version: PACKAGE_VERSION },
    authMethods: [],
  };
};
