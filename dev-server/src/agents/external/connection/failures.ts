import type { AuthMethod, RequestError } from "@agentclientprotocol/sdk";
import { ExplainedError } from "../../../runtime/index.js";

const AUTH_REQUIRED = -32000;

/** The agent got a request, and answered it with an error. */
export class AgentRefusalError extends ExplainedError {}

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
  const steps = ways.map((way) => ` For ${way.name}, ${howToSignIn(way)}`).join("");
  return `says "${reason}".${steps}${offered && ` It offers: ${offered}.`}`;
}

export function runsInTerminal(way: AuthMethod): way is Extract<AuthMethod, { type: "terminal" }> {
  return "type" in way && way.type === "terminal";
}

/** The agent's own command is not repeated, as its arguments may hold a key. */
export function howToSignIn(way: AuthMethod): string {
  if (!runsInTerminal(way)) {
    const how = `start the server with --auth-method ${way.id}, or set the option authMethod to that.`;
    return way.description ? `${how} ${way.description}` : how;
  }
  const variables = Object.entries(way.env ?? {}).map(([name, value]) => `${name}=${value}`);
  const line = [...variables, "<the agent's command>", ...(way.args ?? [])].join(" ");
  return `run \`${line}\` in a terminal on the server, and then send the prompt again.`;
}

function detailOf(data: unknown): string {
  if (data == null) return "";
  if (typeof data === "string") return data;
  const values = Object.values(data);
  if (values.every((value) => typeof value === "string")) return values.join(", ");
  return JSON.stringify(data);
}
