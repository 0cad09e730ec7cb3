import { once } from "node:events";
import { connect, createServer, type AddressInfo, type Socket } from "node:net";

export interface Link {
  client: Socket;
  server: Socket;
}

/** A network between a store and its database. */
export interface Proxy {
  url: string;
  /** Gets what a client sends, in the server's place. Unset, it is passed on. */
  intercept?: (data: Buffer, link: Link) => void;
  close(): void;
}

export async function startProxy(databaseUrl: string): Promise<Proxy> {
  const url = new URL(databaseUrl);
  const port = Number(url.port);
  const sockets = new Set<Socket>();
  const listener = createServer({ noDelay: true }, (client) => {
    const server = connect({ port, host: "127.0.0.1", noDelay: true });
    for (const socket of [client, server]) sockets.add(socket.on("error", () => {}));
    client.on("close", () => server.end());
    client.on("data", (data) =>
      proxy.intercept ? proxy.intercept(data, { client, server }) : server.write(data),
    );
    server.pipe(client);
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");
  url.port = String((listener.address() as AddressInfo).port);
  const proxy: Proxy = {
    url: url.href,
    close() {
      listener.close();
      for (const socket of sockets) socket.destroy();
    },
  };
  return proxy;
}
