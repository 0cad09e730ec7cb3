import { ws } from "msw";
import { setupServer } from "msw/node";
import { onTestFinished } from "vitest";

/** Puts a test server behind the page's own `WebSocket`. Returns the sockets that are open. */
export function serveOverMsw(acp, url) {
  const open = new Set();
  const handler = ws.link(url).addEventListener("connection", ({ client }) => {
    const socket = acp.webSocketFactory(url);
    const opened = new Promise((resolve) => socket.addEventListener("open", resolve));
    open.add(client);
    socket.addEventListener("message", ({ data }) => client.send(data));
    socket.addEventListener("close", ({ code }) => client.close(code));
    client.addEventListener("message", ({ data }) => void opened.then(() => socket.send(data)));
    client.addEventListener("close", () => {
      open.delete(client);
      socket.close();
    });
  });
  const server = setupServer(handler);
  server.listen({ onUnhandledRequest: "error" });
  onTestFinished(() => server.close());
  return open;
}
