import type { InitializeResponse, McpServer, NewSessionRequest } from "@agentclientprotocol/sdk";
import type { AgentConnection } from "../connection/agent-connection.js";
import type { Options } from "../options.js";
import { ExplainedError } from "../../../runtime/index.js";
import { ExternalSession, type Scope, type SessionHost } from "./session.js";

export async function newSession(
  connection: AgentConnection,
  host: SessionHost,
  options: Options,
  scope: Scope,
): Promise<ExternalSession> {
  const { params, omitted } = await paramsFor(connection, host, options, scope);
  return connection.inbound.expecting(async () => {
    const response = await connection.request("session/new", params);
    if (typeof response?.sessionId !== "string") {
      throw new ExplainedError("The agent answered session/new without a sessionId");
    }
    const session = new ExternalSession(response.sessionId, scope, connection, host, options);
    session.settings.note(response);
    warnOfOmitted(session, omitted);
    return session;
  });
}

/** Resolves to nothing if the agent cannot resume sessions, or refuses this one. */
export async function resumeSession(
  connection: AgentConnection,
  host: SessionHost,
  options: Options,
  sessionId: string,
): Promise<ExternalSession | undefined> {
  const { loadSession, sessionCapabilities } = connection.hello?.agentCapabilities ?? {};
  const resumes = sessionCapabilities?.resume != null;
  // An agent that counts its sessions from 1 at each start may have given the id to another room.
  if ((!resumes && !loadSession) || connection.inbound.has(sessionId)) return undefined;
  const session = new ExternalSession(sessionId, "room", connection, host, options);
  try {
    const { params, omitted } = await paramsFor(connection, host, options, "room");
    const method = resumes ? "session/resume" : "session/load";
    const opening = (): Promise<object> => connection.request(method, { ...params, sessionId });
    session.settings.note(await session.skippingReplay(opening, !resumes));
    warnOfOmitted(session, omitted);
    return session;
  } catch (error) {
    connection.inbound.forget(sessionId);
    if (!connection.usable) throw error;
    host.logger.warn(
      `The agent did not resume its session ${sessionId}, so it starts anew:`,
      error,
    );
    return undefined;
  }
}

export function takesSystemPrompt(hello: InitializeResponse | undefined): boolean {
  return hello?.agentCapabilities?.sessionCapabilities?.systemPrompt != null;
}

/** ACP forbids sending what the agent has not advertised, so that is left out, and named. */
async function paramsFor(
  { hello }: AgentConnection,
  { session: { id: roomId } }: SessionHost,
  { cwd, additionalDirectories = [], mcpServers = [], instructions }: Options,
  scope: Scope,
): Promise<{ params: NewSessionRequest; omitted: string[] }> {
  const { sessionCapabilities, mcpCapabilities } = hello?.agentCapabilities ?? {};
  const takesServer = (server: McpServer): boolean =>
    !("url" in server) || mcpCapabilities?.[server.type] === true;
  const servers = typeof mcpServers === "function" ? await mcpServers(roomId) : mcpServers;
  const takesDirectories = sessionCapabilities?.additionalDirectories != null;
  const params: NewSessionRequest = {
    cwd,
    mcpServers: servers.filter(takesServer),
    _meta: { "roomkit.live/roomId": roomId, "roomkit.live/sessionScope": scope },
  };
  const omitted = servers
    .filter((server) => !takesServer(server))
    .map(({ name }) => `the MCP server ${name}`);
  if (additionalDirectories.length > 0) {
    if (takesDirectories) params.additionalDirectories = [...additionalDirectories];
    else omitted.push("additional directories");
  }
  if (instructions && takesSystemPrompt(hello))
    params.systemPrompt = { mode: "append", content: [{ type: "text", text: instructions }] };
  return { params, omitted };
}

function warnOfOmitted(session: ExternalSession, omitted: string[]): void {
  if (omitted.length === 0) return;
  const title = `The agent goes without what it does not support: ${omitted.join(", ")}.`;
  session.notices.push({ type: "notice_raised", severity: "warning", title });
}
