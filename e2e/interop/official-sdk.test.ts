import { Readable, Writable } from "node:stream";
import * as v1 from "@agentclientprotocol/sdk";
import { client, ndJsonStream } from "@agentclientprotocol/sdk/experimental/v2";
import { createWebSocketStream } from "@agentclientprotocol/sdk/experimental/ws-client";
import { startDevServer } from "tantra-acp/server/node";
import { expect, onTestFinished, test, vi } from "vitest";
import { WebSocket } from "ws";
import { select, START } from "../../dev-server/test/acp/support/wire-client.js";
import { runCli } from "../../dev-server/test/transports/stdio-child.js";

const TRANSPORTS = {
  async WebSocket() {
    const server = await startDevServer({ port: 0, store: "memory", allowMissingOrigin: true });
    onTestFinished(() => server.close());
    return createWebSocketStream(server.webSocketUrl, { WebSocket });
  },
  async stdio() {
    const { child } = runCli("stdio");
    return ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout));
  },
};

test.each(Object.keys(TRANSPORTS))(
  "the official v2 client completes a session with an approval, over %s",
  async (name) => {
    const complaints = [vi.spyOn(console, "error"), vi.spyOn(console, "warn")];
    const updates = [];
    const approvals = [];
    const app = client()
      .onNotification("session/update", ({ params }) => void updates.push(params.update))
      .onRequest("session/request_permission", ({ params }) => {
        approvals.push(params);
        return select(params.options.find(({ kind }) => kind === "allow_once").optionId);
      });

    await app.connectWith(await TRANSPORTS[name](), async (agent) => {
      const hello = await agent.request("initialize", {
        protocolVersion: 2,
        info: { name: "sdk", version: "1" },
      });
      expect(hello.protocolVersion).toBe(2);

      const session = await agent.buildSession("/").start();
      const { sessionId } = session;
      await session.prompt("deploy");
      await expect
        .poll(() => updates.at(-1))
        .toMatchObject({ state: "idle", stopReason: "end_turn" });
      const { toolCallId } = approvals[0].subject.toolCall;
      expect(updates).toContainEqual(expect.objectContaining({ toolCallId, status: "completed" }));
      session.dispose();

      await agent.request("session/close", { sessionId });
      const messages = () =>
        updates.splice(0).filter(({ sessionUpdate }) => sessionUpdate.endsWith("_message"));
      const live = messages();
      await agent.request("session/resume", { sessionId, cwd: "/", replayFrom: START });
      await expect.poll(() => updates).toContainEqual({ sessionUpdate: "replay_complete" });
      expect(messages()).toEqual(live);

      expect((await agent.request("session/list", {})).sessions).toMatchObject([{ sessionId }]);
      await agent.request("session/delete", { sessionId });
    });
    expect(approvals).toHaveLength(1);
    for (const complaint of complaints) expect(complaint).not.toHaveBeenCalled();
  },
);

test.each(Object.keys(TRANSPORTS))(
  "the official v1 client is told which version it needs, over %s",
  async (name) => {
    await v1.client().connectWith(await TRANSPORTS[name](), async (agent) => {
      await expect(
        agent.request("initialize", { protocolVersion: 1, clientCapabilities: {} }),
      ).rejects.toMatchObject({ code: -32022, data: { requested: 1, supported: [2] } });
      await expect(
        agent.request("session/new", { cwd: "/", mcpServers: [] }),
      ).rejects.toMatchObject({ code: -32600 });
    });
  },
);
