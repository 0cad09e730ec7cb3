import type { AcpServerOptions } from "../acp/index.js";

type Hooks = Pick<AcpServerOptions<string>, "scope" | "policy">;

/**
 * Keeps each user to the chats that they started. An app's hooks come on top and can only take
 * away: a policy that is about something else, such as "nobody deletes", says yes to strangers too.
 */
export function ownChats({ scope, policy }: Partial<Hooks>): Hooks {
  return {
    async scope(auth, meta) {
      const labels = scope ? await scope(auth, meta) : {};
      if (typeof labels !== "object" || labels === null)
        throw new TypeError("scope must return an object whose values are strings");
      if ("owner" in labels && labels.owner !== auth.principal)
        throw new TypeError("scope cannot change `owner`, which serveAcp sets to the user's id");
      return { ...labels, owner: auth.principal };
    },
    policy: (access) =>
      access.root.metadata.owner === access.auth.principal && (policy ? policy(access) : true),
  };
}
