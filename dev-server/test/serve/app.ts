// An app as a team would write it. `own-exit` is one that has a signal handler of its own.
import { appendFileSync } from "node:fs";
import { createServer } from "node:http";
import { setTimeout } from "node:timers/promises";
import { scenario } from "tantra-acp/server";
import { serveAcp } from "tantra-acp/server/node";

const agent = scenario(
  async (t) => {
    await t.tool({
      name: "pay",
      async run() {
        console.log("paying");
        await setTimeout(500);
        appendFileSync("payments", "paid\n");
        return "paid";
      },
    });
    await t.say("Done.");
  },
  { durable: true },
);

const http = createServer();
const acp = await serveAcp(http, { agent, user: () => "ada" });
if (process.argv.includes("own-exit")) {
  process.once("SIGTERM", () => {
    void acp
      .close()
      .then(() => setTimeout(50))
      .then(() => process.exit(7));
  });
}
http.listen(0, "127.0.0.1", () => console.log(`port ${http.address().port}`));
