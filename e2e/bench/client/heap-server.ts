// The real server, in a process of its own so that its heap is not counted.
import { scenario } from "tantra-acp/server";
import { startDevServer } from "tantra-acp/server/node";

const agent = scenario(async (t) => {
  await t.think("They want a release.", { pace: 0 });
  const call = await t.tool({ name: "deploy", approval: true, result: "ok" });
  await t.say([call.allowed ? "Deployed. ".repeat(200) : "Skipped."], { pace: 0 });
});
const options = { port: 0, store: "memory", allowMissingOrigin: true, scenario: agent };
process.send?.((await startDevServer(options)).webSocketUrl);
process.on("disconnect", () => process.exit());
