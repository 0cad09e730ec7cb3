import type { NewSessionRequest } from "@agentclientprotocol/sdk";
import type { AgentSession } from "../../runtime/index.js";
import type { AgentConnection } from "./agent-connection.js";
import type { Options } from "./options.js";
import { Session, type Scope } from "./session.js";

export async function newSession(
  connection: AgentConnection,
  host: AgentSession,
  options: Options,
  scope: Scope,
): Promise<Session> {
  const params = await paramsFor(host, options, scope);
  return connection.inbound.expecting(async () => {
    const response = await connection.request("session/new", params);
    if (typeof response?.sessionId !== "string") {
      throw new Error("The agent answered session/new without a sessionId");
    }
    const session = new Session(response.sessionId, scope, connection, host, options);
    session.settings.note(response);
    return session;
  });
}

/** Nothing, if the agent cannot or will not. */
export async function resumeSession(
  connection: AgentConnection,
  host: AgentSession,
  options: Options,
  sessionId: string,
): Promise<Session | undefined> {
  const { loadSession, sessionCapabilities } = connection.hello?.agentCapabilities ?? {};
  const resumes = sessionCapabilities?.resume != null;
  // An agent that counts its sessions from 1 at each start may have given the id to another room.
  if ((!resumes && !loadSession) || connection.inbound.has(sessionId)) return undefined;
  const session = new Session(sessionId, "room", connection, host, options);
  try {
    const params = { ...(await paramsFor(host, options, "room")), sessionId };
    const response = resumes
      ? await connection.request("session/resume", params)
      : await session.skippingReplay(() => connection.request("session/load", params));
    session.settings.note(response);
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

async function paramsFor(
  { session: { id: roomId } }: AgentSession,
  { cwd, additionalDirectories, mcpServers = [] }: Options,
  scope: Scope,
): Promise<NewSessionRequest> {
  return {
    cwd,
    ...(additionalDirectories?.length && { additionalDirectories: [...additionalDirectories] }),
    mcpServers: [...(typeof mcpServers === "function" ? await mcpServers(roomId) : mcpServers)],
    _meta: { "roomkit.live/roomId": roomId, "roomkit.live/sessionScope": scope },
  };
}
