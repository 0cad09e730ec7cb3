import { once } from "node:events";
import { connect as connectTcp } from "node:net";
import { AccessDeniedError } from "tantra-acp/server";
import { AcpWebSocket, startDevServer } from "tantra-acp/server/node";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { WebSocketServer } from "ws";
import { dial } from "../acp/support/dial.js";
import { latch, serve } from "../acp/support/serve.js";
import { listen, ORIGIN } from "./listen.js";

const FORBIDDEN = "Unexpected server response: 403";

/** Sends an upgrade request by hand. */
async function upgrade(port, path, ...headers) {
  const socket = connectTcp(port, "127.0.0.1");
  onTestFinished(() => void socket.destroy());
  await once(socket, "connect");
  const standard = [
    "Host: localhost",
    "Connection: Upgrade",
    "Upgrade: websocket",
    "Sec-WebSocket-Version: 13",
    `Sec-WebSocket-Key: ${"A".repeat(22)}==`,
  ];
  socket.write([`GET ${path} HTTP/1.1`, ...standard, ...headers, "", ""].join("\r\n"));
  return socket;
}
const responseOn = async (socket) => String((await once(socket, "data"))[0]);

describe("Origin", () => {
  test.each([
    undefined,
    "null",
    "https://app.example/",
    "https://APP.example",
    "http://app.example",
    "https://app.example.evil.example",
  ])("%s is denied, and never reaches bind", async (origin) => {
    const bind = vi.fn();
    await expect(dial((await listen({ bind })).url, { origin })).rejects.toThrow(FORBIDDEN);
    expect(bind).not.toHaveBeenCalled();
  });

  test("two are denied, even if both are allowed", async () => {
    const socket = await upgrade(
      (await listen()).port,
      "/api/acp",
      `Origin: ${ORIGIN}`,
      `Origin: ${ORIGIN}`,
    );
    expect(await responseOn(socket)).toMatch(/^HTTP\/1.1 403/);
  });

  test("allowMissingOrigin admits a missing one, and no wrong one", async () => {
    const { url } = await listen({ allowMissingOrigin: true });
    await (await dial(url)).initialize({});
    await expect(dial(url, { origin: "https://other.example" })).rejects.toThrow(FORBIDDEN);
  });

  test("a function must return exactly true", async () => {
    const { url } = await listen({
      allowedOrigins: (origin) => origin === ORIGIN || Promise.resolve(true),
    });
    await dial(url, { origin: ORIGIN });
    await expect(dial(url, { origin: "https://other.example" })).rejects.toThrow(FORBIDDEN);
  });

  test.each([[ORIGIN], ["*"], [["*"]], [undefined]])(
    "allowedOrigins cannot be %j",
    async (allowedOrigins) => {
      const { server } = await serve();
      expect(() => new AcpWebSocket(server, { bind() {}, allowedOrigins })).toThrow(
        "exact origins",
      );
    },
  );
});

describe("bind", () => {
  test("gets the request, and its answer is the connection's identity", async () => {
    const scope = vi.fn(() => ({}));
    const { url } = await listen(
      { bind: async (request) => ({ principal: request.url }) },
      { scope },
    );
    const client = await dial(`${url}?ticket=7`, { origin: ORIGIN });
    await client.initialize({});
    await client.newSession();
    expect(scope).toHaveBeenCalledWith({ principal: "/api/acp?ticket=7" }, {});
  });

  test.each([
    ["denies", () => Promise.reject(new AccessDeniedError()), []],
    ["has expired", () => ({ principal: 1, expiresAt: new Date() }), []],
    ["returns no identity", () => "ada", ["no valid AcpAuth"]],
    ["fails", () => Promise.reject(new Error("db down")), ["db down"]],
  ])("that %s is a 403", async (_name, bind, logged) => {
    const { url, logs } = await listen({ bind });
    await expect(dial(url, { origin: ORIGIN })).rejects.toThrow(FORBIDDEN);
    expect(logs).toEqual(logged.map((part) => expect.stringContaining(part)));
  });

  test("a client that resets while it runs harms nobody", async () => {
    const slow = latch();
    const { port, streams, connect } = await listen({
      bind: () => slow.pass().then(() => ({ principal: 1 })),
    });
    const socket = await upgrade(port, "/api/acp", `Origin: ${ORIGIN}`);
    await slow.reached;
    socket.resetAndDestroy();
    await expect.poll(() => streams[0].destroyed).toBe(true);
    slow.open();
    expect(await (await connect()).request("session/list")).toEqual({ sessions: [] });
  });
});

test("no subprotocol is selected", async () => {
  const socket = await upgrade(
    (await listen()).port,
    "/api/acp",
    `Origin: ${ORIGIN}`,
    "Sec-WebSocket-Protocol: acp",
  );
  const response = await responseOn(socket);
  expect(response).toMatch(/^HTTP\/1.1 101/);
  expect(response).not.toMatch(/protocol:/i);
});

test("another path is a 404, unless another listener may want it", async () => {
  const { url, http } = await listen();
  await expect(dial(`${url}/more`, { origin: ORIGIN })).rejects.toThrow("404");
  const other = new WebSocketServer({ noServer: true });
  http.on("upgrade", (request, stream, head) =>
    other.handleUpgrade(request, stream, head, (socket) => socket.close(4000)),
  );
  expect(await (await dial(`${url}/more`)).closed()).toBe(4000);
});

test("the reset of an upgrade that no listener took harms nobody", async () => {
  const { port, http, endpoint, streams } = await listen();
  endpoint.attach(http, "/second");
  const arrived = once(http, "upgrade");
  const socket = await upgrade(port, "/third");
  await arrived;
  socket.resetAndDestroy();
  await expect.poll(() => streams[0].destroyed).toBe(true);
});

test("with a token, a development server admits only the sockets that carry it", async () => {
  const server = await startDevServer({ port: 0, store: "memory", token: "a b&c" });
  onTestFinished(() => server.close());
  const [url] = server.webSocketUrl.split("?");
  const origin = "http://localhost:5173";
  for (const query of ["", "?token=", "?token=a+b"])
    await expect(dial(url + query, { origin })).rejects.toThrow(FORBIDDEN);
  await expect(dial(server.webSocketUrl, { origin: ORIGIN })).rejects.toThrow(FORBIDDEN);
  await (await dial(server.webSocketUrl, { origin })).initialize({});
});
