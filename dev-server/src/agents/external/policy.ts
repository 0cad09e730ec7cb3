import type { CallFacts } from "./reports.js";

/** `ask` puts the request to a person, as an approval. */
export type Decision = "allow" | "deny" | "ask";

export interface PermissionRequest extends CallFacts {
  /** Aborts when the request needs no answer any more. */
  signal: AbortSignal;
}

/** In a glob, `*` is any text and `?` one character. `kind:read` stands for every call of that ACP kind. */
export interface PermissionPolicy {
  /** Names of tools, or kinds. If given, any other call is refused. */
  allow?: readonly string[];
  /** Names, kinds, titles, commands or paths. A call that matches one is refused, whatever else is said. */
  deny?: readonly string[];
  /**
   * Settles what the globs let through: by default `allow` if there is an `allow` list, else
   * `deny`. A function that throws refuses the call.
   */
  decide?: Decision | ((request: PermissionRequest) => Decision | Promise<Decision>);
}

const KIND = "kind:";

type Permissions = Decision | PermissionPolicy | undefined;

export function policyOf(
  permissions: Permissions = {},
): PermissionPolicy & { decide: NonNullable<PermissionPolicy["decide"]> } {
  if (typeof permissions === "string") return { decide: permissions };
  return { ...permissions, decide: permissions.decide ?? (permissions.allow ? "allow" : "deny") };
}

/** Whether a person is expected at the page. If not, a question would wait for ever. */
export function involvesPeople(permissions: Permissions): boolean {
  const { decide } = policyOf(permissions);
  return decide === "ask" || typeof decide === "function";
}

export function allowsEverything(permissions: Permissions): boolean {
  const { allow, deny, decide } = policyOf(permissions);
  return decide === "allow" && !allow && !deny;
}

/** A model writes a call's title, and so can pick one. A title can therefore refuse a call, but never admit it. */
export function admits(
  { allow, deny = [] }: PermissionPolicy,
  { name = "", kind = "other" }: CallFacts,
  descriptions: string[],
): boolean {
  const matches = (glob: string, texts: string[]): boolean => {
    const pattern = patternOf(glob);
    return (glob.startsWith(KIND) ? [KIND + kind] : texts).some((text) => pattern.test(text));
  };
  if (deny.some((glob) => matches(glob, [name, ...descriptions]))) return false;
  return allow?.some((glob) => matches(glob, [name])) ?? true;
}

/**
 * A title is not a path, so `*` also crosses slashes, dots and lines. Each inner piece is found
 * in a lookahead, which never backtracks: a title can be a whole script.
 */
function patternOf(glob: string): RegExp {
  const [first, ...rest] = glob
    .split("*")
    .map((piece) => piece.replaceAll(/[$()+.[\\\]^{|}]/g, "\\$&").replaceAll("?", "."));
  const last = rest.pop();
  const inner = rest.map((piece, index) => `(?=(.*?${piece}))\\${index + 1}`).join("");
  return new RegExp(`^${first}${inner}${last === undefined ? "" : `.*${last}`}$`, "su");
}
