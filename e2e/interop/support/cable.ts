import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";

/** A TCP relay to a port on loopback, which a test can cut as a network would. */
export async function cableTo(port: number) {
  const sockets = new Set<Socket>();
  let plugged = true;
  let deaf = false;
  const relay = createServer((near) => {
    if (!plugged) return void near.destroy();
    const far = connect(port, "127.0.0.1");
    for (const [socket, other] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(socket);
      socket.on("error", () => {}).on("close", () => other.destroy());
    }
    near.pipe(far);
    far.on("data", (data) => deaf || near.write(data));
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");

  function unplug() {
    plugged = false;
    for (const socket of sockets) socket.destroy();
    sockets.clear();
  }
  return {
    url: `ws://127.0.0.1:${relay.address().port}/acp`,
    /** From now on, what the server sends is lost. */
    deafen: () => void (deaf = true),
    unplug,
    plug() {
      [plugged, deaf] = [true, false];
    },
    close() {
      unplug();
      relay.close();
    },
  };
}
