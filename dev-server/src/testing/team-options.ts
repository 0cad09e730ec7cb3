import type { AcpAuth } from "../acp/index.js";
import { LOCAL_USER, type BackendOptions } from "../dev/backend.js";
import type { TestServerOptions } from "./control.js";

/** What a team's production server is given too, as `startBackend` takes it. */
export function serverOptionsIn(options: TestServerOptions): BackendOptions {
  const { models, extensions, pageEntries, scope, policy, encodePrompt, decodeInput, view } =
    options;
  return {
    models,
    extensions,
    pageEntries,
    hooks: { scope, policy, encodePrompt, decodeInput, view },
  };
}

/** Who is on a socket to `url`. It throws if the team's `user` function refuses them. */
export function userAt({ user = LOCAL_USER }: TestServerOptions, url = ""): AcpAuth {
  return typeof user === "function" ? user(new URL(url, "ws://test")) : user;
}
