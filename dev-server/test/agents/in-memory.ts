import { randomUUID } from "node:crypto";
import { agent } from "@agentclientprotocol/sdk";

/** A transport to an SDK agent in this process. `reply` answers a prompt, and may `tell` first. */
export function inMemory(
  reply,
  { hello = {}, newId = async () => randomUUID(), steer, ...rest } = {},
) {
  const heard = { opens: 0, closes: 0, sessions: [], closed: [], prompts: [], blocks: [] };
  const app = agent()
    .onRequest("initialize", () => ({ protocolVersion: 1, ...hello }))
    .onRequest("session/new", async ({ params }) => {
      heard.sessions.push(params);
      return { sessionId: await newId() };
    })
    .onRequest("session/close", ({ params }) => void heard.closed.push(params.sessionId))
    .onRequest("_session/steering", Object, ({ params, client }) =>
      steer(params, (update) =>
        client.notify("session/update", { sessionId: params.sessionId, update }),
      ),
    )
    .onRequest("session/prompt", async ({ params: { sessionId, prompt }, client }) => {
      const tell = (update) => client.notify("session/update", { sessionId, update });
      heard.blocks.push(prompt);
      heard.prompts.push(prompt[0].text);
      return (await reply(prompt[0].text, tell)) ?? { stopReason: "end_turn" };
    });
  let connection;
  const transport = {
    name: "memory",
    open() {
      heard.opens++;
      const [up, down] = [new TransformStream(), new TransformStream()];
      connection = app.connect({ readable: up.readable, writable: down.writable });
      return { readable: down.readable, writable: up.writable };
    },
    close() {
      heard.closes++;
      connection.close();
    },
    ...rest,
  };
  return { transport, heard };
}
