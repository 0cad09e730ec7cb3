import { matchesAny, sharedFilters, type AcpServerOptions } from "./hooks.js";

type Hooks = Pick<AcpServerOptions<string>, "scope" | "policy">;

/**
 * Keeps each user to the chats that they started, and those that are `shared` with them. An app's
 * `policy` comes on top and can only take away: one that is about something else, such as "nobody
 * deletes", says yes to strangers too. With no `policy`, a shared chat can only be read.
 */
export function ownChats(hooks: Partial<Hooks> & Pick<AcpServerOptions<string>, "shared">): Hooks {
  const { scope, policy, shared = () => [] } = hooks;
  return {
    async scope(auth, meta) {
      const labels = scope ? await scope(auth, meta) : {};
      if (typeof labels !== "object" || labels === null)
        throw new TypeError("scope must return an object whose values are strings");
      if ("owner" in labels && labels.owner !== auth.principal)
        throw new TypeError("scope cannot change `owner`, which serveAcp sets to the user's id");
      return { ...labels, owner: auth.principal };
    },
    async policy(access) {
      const { root, auth, operation } = access;
      if (root.metadata.owner === auth.principal) return policy ? policy(access) : true;
      if (!matchesAny(root, sharedFilters(await shared(auth)))) return false;
      return policy ? policy(access) : operation === "resume";
    },
  };
}
