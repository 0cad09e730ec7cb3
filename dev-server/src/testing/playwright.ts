import { test as base } from "@playwright/test";
import { devAccess } from "../dev/access.js";
import { Site } from "../dev/site.js";
import { CloseCode } from "../transports/socket.js";
import { createTestServer, type TestServer, type TestServerOptions } from "./test-server.js";

export { expect } from "@playwright/test";

export const test = base.extend<{
  acpOptions: TestServerOptions;
  acp: TestServer & { url: string; playgroundUrl: string };
}>({
  acpOptions: [{}, { option: true }],
  async acp({ acpOptions }, run) {
    const server = await createTestServer(acpOptions);
    const site = await Site.listen(0, "127.0.0.1");
    site.serve(
      {
        logger: console,
        connect(socket) {
          const connection = server.accept(socket);
          if (!connection) queueMicrotask(() => socket.close(CloseCode.abnormal));
          return connection ?? { receive: async () => {}, close() {} };
        },
      },
      devAccess({ allowMissingOrigin: true }),
    );
    await run(Object.assign(server, { url: site.webSocketUrl, playgroundUrl: site.url }));
    await server.close();
    await site.close();
  },
});
