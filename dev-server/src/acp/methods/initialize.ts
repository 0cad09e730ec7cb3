import { z } from "zod";
import { EXTENSION_VERSION, PACKAGE_VERSION, PROFILE_VERSION, PROTOCOL_VERSION } from "#protocol";
import { UnsupportedVersionError } from "../errors.js";
import { Params, parse } from "../params.js";
import { fileLimits, promptCapabilities } from "../prompt-content.js";
import { userKeyOf } from "../users.js";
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
  const asked = profile && extensions ? capabilities?._meta?.["tantra-acp"] : undefined;
  // A client of another version is told ours, and gets the profile.
  const extension = asked?.version === EXTENSION_VERSION ? asked : undefined;

  peer.initialize({
    dialect: extension ? "extended" : profile ? "profile" : "plain",
    clientId: extension?.clientId,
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
        fork: peer.extended ? {} : undefined,
        options: peer.extended ? {} : undefined,
      },
      _meta: {
        tantra: { version: PROFILE_VERSION },
        "tantra-acp": asked && {
          version: EXTENSION_VERSION,
          // Also to a client of another version, which must not mix its users up during a deploy.
          user: userKeyOf(peer.auth),
          files: peer.extended ? fileLimits(peer.host) : undefined,
        },
      },
    },
    info: { name, version: PACKAGE_VERSION },
    authMethods: [],
  };
};
