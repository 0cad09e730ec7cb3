import { renderToString } from "react-dom/server";
import { version } from "react";
import { apply, empty, TantraAcpClient } from "tantra-acp/client";
import { AcpProvider, useSession } from "tantra-acp/react";
import { createTestServer, scenario } from "tantra-acp/server";
import { SqliteStore } from "tantra-acp/server/node";
import { AgentChat } from "tantra-acp/ui";

function Phase() {
  return <p>{useSession(undefined, (session) => session.phase)}</p>;
}

// @ts-expect-error The types are real: a scenario cannot say a number.
scenario((t) => t.say(1));

const acp = await createTestServer({ scenario: scenario((t) => t.say(`You said ${t.text}`)) });
const sessionId = await acp.seed({ prompts: ["hi"] });
let transcript = empty();
const client = new TantraAcpClient({
  url: "ws://test/acp",
  webSocketFactory: acp.webSocketFactory,
  onUpdate: (id, update) => void (transcript = apply(transcript, id, update)),
});
await client.connect();
await client.resume(sessionId);
client.disconnect();
await acp.close();
await (await SqliteStore.open("check.db")).close();

const html = renderToString(
  <AcpProvider url="ws://test/acp">
    <Phase />
    <AgentChat />
  </AcpProvider>,
);
console.log(
  JSON.stringify({ version, html, reply: transcript.sessions[sessionId]?.entries.at(-1) }),
);
