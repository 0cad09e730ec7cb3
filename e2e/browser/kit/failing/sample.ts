import { TantraAcpClient } from "tantra-acp/client";
import { test } from "tantra-acp/playwright";

test.use({ acpOptions: { gateTimeoutMs: 1 } });

for (const outcome of ["fails", "passes"]) {
  test(outcome, async ({ acp }) => {
    const client = new TantraAcpClient({ url: acp.url, webSocketFactory: acp.webSocketFactory });
    await client.connect();
    try {
      if (outcome === "fails") await acp.reached("built");
    } finally {
      client.disconnect();
    }
  });
}
