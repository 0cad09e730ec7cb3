import { z } from "zod";
import { EXTENSION_VERSION, PACKAGE_VERSION, PROFILE_VERSION, PROTOCOL_VERSION } from "#protocol";
import { sharedFeatures } from "#protocol";
import { UnsupportedVersionError } from "../errors.js";
import { Params, parse } from "../params.js";
import { fileLimits, promptCapabilities } from "../prompt-content.js";
import type { Method } from "./method.js";

const Version = z.object({ protocolVersion: z.int().min(0).max(65_535) });
/** Another version's params may have any shape, so what we cannot read of them is ignored. */
const OtherVersion = Params.initialize.pick({ capabilities: true }).catch({});

export const initialize: Method = async ({ peer }, params) => {
  const { protocolVersion } = parse(Version, params);
  const { capabilities } =
    protocolVersion === PROTOCOL_VERSION
      ? parse(Params.initialize, params)
      : parse(OtherVersion, params);
  const { name, extensions = true } = peer.host.options;
  const profile = capabilities?._meta?.tantra;
  // The profile exists only on version 2, so a client that asks for it speaks that.
  if (protocolVersion < PROTOCOL_VERSION && !profile)
    throw new UnsupportedVersionError(protocolVersion);
  const extension = profile && extensions ? capabilities?._meta?.["tantra-acp"] : undefined;

  peer.initialize({
    dialect: extension ? "extended" : profile ? "profile" : "plain",
    clientId: extension?.clientId,
    features: sharedFeatures(extension?.features).filter(
      (feature) => feature !== "live_list" || peer.host.runtime.hasListings,
    ),
    fillsForms: capabilities?.elicitation?.form !== undefined,
    opensUrls: capabilities?.elicitation?.url !== undefined,
  });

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
