import type { IncomingMessage } from "node:http";
import type { Logger } from "../support/logger.js";

/** Enough to find a mistake in the set-up, and too few for strangers to fill the log with. */
const MAX_REPORTED_ORIGINS = 20;

/** The exact form of an origin that was written by hand, perhaps with a slash or capitals. */
export function originOf(text: string): string {
  const url = webUrl(text);
  if (!url || text.includes("*"))
    throw new Error(`${text} is not an origin, such as https://app.example`);
  return url.origin;
}

export function webUrl(text: string): URL | undefined {
  return /^https?:\/\//.test(text) && URL.canParse(text) ? new URL(text) : undefined;
}

/**
 * Admits the pages of the site that the socket is on, and those of `others`. A browser does not
 * tell a page why its socket was refused, so the log does.
 */
export function ownOriginOr(
  others: readonly string[],
  logger: Logger,
): (origin: string, request: IncomingMessage) => boolean {
  const listed = new Set(others.map(originOf));
  const reported = new Set<string>();
  return (origin, request) => {
    if (listed.has(origin) || isOwn(origin, request)) return true;
    if (reported.size < MAX_REPORTED_ORIGINS && !reported.has(origin)) {
      reported.add(origin);
      logger.warn(
        `Refused a socket to ${JSON.stringify(request.headers.host)} from a page of ${JSON.stringify(origin)}. ` +
          "If that page is yours, add it to allowedOrigins, or have your proxy pass on the Host header.",
      );
    }
    return false;
  };
}

/**
 * This check is there to stop other sites' pages. They cannot set a header on a socket, nor on a
 * request whose preflight is refused. So a proxy's headers can be believed here without knowing
 * that there is a proxy.
 */
function isOwn(origin: string, { headers, socket }: IncomingMessage): boolean {
  const page = webUrl(origin);
  const secure =
    "encrypted" in socket || /^(https|wss)\b/i.test(first(headers["x-forwarded-proto"]));
  if (!page || (secure && page.protocol !== "https:")) return false;
  return [headers.host, headers["x-forwarded-host"]].some(
    (host) => webUrl(`${page.protocol}//${first(host)}`)?.origin === origin,
  );
}

/** Each proxy of a chain appends its value, so the first is what the browser asked for. */
function first(header: string | string[] = ""): string {
  return String(header).split(",", 1)[0]!.trim();
}
