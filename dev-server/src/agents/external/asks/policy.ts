import type { CallFacts } from "../reports.js";

/** `ask` puts the request to whoever holds the session's writer. */
export type Decision = "allow" | "deny" | "ask";

export interface PermissionRequest extends CallFacts {
  /** Aborts when the request needs no answer any more. */
  signal: AbortSignal;
}

/** Globs are matched with a call's title and with its name. `*` is any text, `?` one character. */
export interface PermissionPolicy {
  /** If given, a call that matches none of these is refused. */
  allow?: readonly string[];
  /** A call that matches one of these is refused, whatever else is said. */
  deny?: readonly string[];
  /**
   * Settles what the globs let through: by default `allow` if there is an `allow` list, else
   * `deny`. A function that throws refuses the call.
   */
  decide?: Decision | ((request: PermissionRequest) => Decision | Promise<Decision>);
}

type Permissions = Decision | PermissionPolicy | undefined;

export function policyOf(
  permissions: Permissions = {},
): PermissionPolicy & Required<Pick<PermissionPolicy, "decide">> {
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

/** A request may give its call a vaguer title, so `deny` is also matched with the earlier ones. */
export function admits(
  { allow, deny = [] }: PermissionPolicy,
  call: CallFacts,
  earlierTitles: Iterable<string>,
): boolean {
  const names = call.name === undefined ? [call.title] : [call.title, call.name];
  return !matches(deny, [...names, ...earlierTitles]) && (!allow || matches(allow, names));
}

function matches(globs: readonly string[], names: string[]): boolean {
  return globs.map(patternOf).some((pattern) => names.some((name) => pattern.test(name)));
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
