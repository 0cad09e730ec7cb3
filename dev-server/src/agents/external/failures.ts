import type { AuthMethod, RequestError } from "@agentclientprotocol/sdk";

const AUTH_REQUIRED = -32000;

export function needsSignIn({ code }: RequestError): boolean {
  return code === AUTH_REQUIRED;
}

/** An agent's error, worded to follow its name. An expired login may say so only in `data`. */
export function refusalOf(error: RequestError, method: string, ways: AuthMethod[]): string {
  const { message, data } = error;
  const detail = detailOf(data);
  const reason = message.includes(detail) ? message : `${message}: ${detail}`;
  if (!needsSignIn(error)) return `refused ${method}: ${reason}`;
  const offered = ways.map(({ id, name }) => `${name} (${id})`).join(", ");
  return `says "${reason}".${offered && ` It offers: ${offered}.`}`;
}

function detailOf(data: unknown): string {
  if (data == null) return "";
  if (typeof data === "string") return data;
  const values = Object.values(data);
  if (values.every((value) => typeof value === "string")) return values.join(", ");
  return JSON.stringify(data);
}
