import { apply, askOf, empty, TantraAcpClient } from "tantra-acp/client";
import { describe, expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";
import { dial } from "../../dev-server/test/acp/support/dial.js";
import { text } from "../../dev-server/test/acp/support/wire-client.js";
import { cableTo } from "./support/cable.js";
import { startPythonServer } from "./support/python-server.js";
import { findPython } from "./support/python.js";

const python = findPython();

async function connected() {
  const server = await startPythonServer(python);
  const cable = await cableTo(server.port);
  const seen = { transcript: empty(), requests: [], errors: [] };
  const client = new TantraAcpClient({
    url: () => cable.url,
    webSocketFactory: (url) => new WebSocket(url),
    timing: { reconnectBaseMs: 50 },
    onUpdate: (sessionId, update) =>
      void (seen.transcript = apply(seen.transcript, sessionId, update)),
    onRequest: (request) => void seen.requests.push(request),
    onError: (error) => void seen.errors.push(error),
  });
  onTestFinished(async () => {
    client.disconnect();
    cable.close();
    await server.close();
  });
  await client.connect();
  const { sessionId } = await client.newSession();

  async function dropAndReclaim() {
    cable.unplug();
    await expect.poll(() => client.state.connection).not.toBe("open");
    cable.plug();
    await expect.poll(() => client.state.connection).toBe("open");
    await client.claimWriter(sessionId);
  }
  const view = () => seen.transcript.sessions[sessionId];
  return { server, cable, client, sessionId, seen, view, dropAndReclaim };
}

describe.skipIf(!python)("our client, against the Python server", () => {
  test("an approval and its transcript survive a dropped socket", async () => {
    const { client, sessionId, seen, view, dropAndReclaim } = await connected();
    await client.prompt(sessionId, [text("deploy")]);
    await expect.poll(() => seen.requests).toHaveLength(1);
    await dropAndReclaim();
    await expect.poll(() => seen.requests).toHaveLength(2);
    expect(seen.requests[0].signal.aborted).toBe(true);

    askOf(seen.requests[1]).respond(true);
    await expect.poll(() => view().state.stopReason).toBe("end_turn");
    expect(view().entries).toMatchObject([
      { kind: "user", content: [text("deploy")] },
      { kind: "agent", text: "Deploying now.", final: true },
      { kind: "tool", name: "deploy", status: "completed", rawOutput: "deployed" },
      { kind: "agent", text: "That is settled.", final: true },
    ]);
    expect(seen.errors).toEqual([]);
  });

  test("a prompt whose response and updates were lost runs once, and all its text arrives once", async () => {
    const { server, cable, client, sessionId, view, dropAndReclaim } = await connected();
    const witness = await dial(server.url);
    await witness.resume(sessionId);
    cable.deafen();
    const prompting = client.prompt(sessionId, [text("stall")]);
    await witness.update({ content: text("it") });
    await dropAndReclaim();

    expect(await prompting).toEqual({ messageId: prompting.commandId });
    await client.cancel(sessionId);
    await expect.poll(() => view().state.stopReason).toBe("cancelled");
    expect(view().entries).toMatchObject([
      { kind: "user" },
      { kind: "agent", text: "Working on it" },
      { kind: "status" },
    ]);
    expect(witness.ofKind("user_message")).toHaveLength(1);
  });
});
