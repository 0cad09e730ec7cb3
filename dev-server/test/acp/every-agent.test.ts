import { randomUUID } from "node:crypto";
import { tool } from "ai";
import { agUiAgent } from "tantra-acp/ag-ui";
import { aiSdkAgent } from "tantra-acp/ai";
import { room, scenario } from "tantra-acp/server";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import * as agUi from "../agents/ag-ui/endpoint.js";
import * as external from "../agents/support.js";
import * as ai from "../ai-sdk/support.js";
import { serve } from "./support/serve.js";
import { select } from "./support/wire-client.js";

const input = { sum: 500 };

function scripted() {
  let runs = 0;
  const agent = scenario((t) =>
    t.tool({ name: "refund", input, approval: true, run: () => runs++ }),
  );
  return { agent, runs: () => runs };
}

/** Each asks to refund 500, and counts how often it then went ahead. */
const AGENTS = {
  "a scenario": scripted,
  "a member of a room"() {
    const { agent, runs } = scripted();
    return { agent: room({ members: { clerk: agent } }), runs };
  },
  "an AI SDK agent"() {
    let runs = 0;
    const model = ai.modelOf([ai.call("c1", "refund", input)], ai.text("Done"));
    const inputSchema = z.object({ sum: z.number() });
    const refund = tool({ inputSchema, needsApproval: true, execute: async () => runs++ });
    return { agent: aiSdkAgent({ model, tools: { refund } }), runs: () => runs };
  },
  async "an AG-UI agent"() {
    const asks = agUi.interrupt({ id: "i1", reason: "tool_call", toolCallId: "c1" });
    const { url, runs } = await agUi.startEndpoint([[agUi.call("c1", "refund", input), asks], []]);
    return {
      agent: agUiAgent({ url }),
      runs: () => runs.filter(({ resume }) => resume?.[0].payload?.approved).length,
    };
  },
  "an external agent"() {
    const { agent, answers } = external.puppet({}, { permissions: "ask" });
    const text = external.script(external.call({ rawInput: input }), external.permit());
    const runs = () => answers().filter(({ outcome }) => outcome?.optionId === "once").length;
    return { agent, text, runs };
  },
};

describe.each(Object.keys(AGENTS))("the approval of %s", (kind) => {
  async function asked() {
    const { agent, text = "Refund me", runs } = await AGENTS[kind]();
    const policy = ({ operation, auth, ask }) =>
      operation === "answer"
        ? auth.principal === "max" && ask.call.input.sum === 500
        : auth.principal === "ada";
    const served = await serve({ agent, policy });
    const { client, id } = await served.open("extended", { principal: "ada", submittedBy: "ada" });
    await client.prompt(id, text);
    await expect.poll(() => served.runtime.asks(), { timeout: 20_000 }).toHaveLength(1);
    const [ask] = await served.runtime.asks();
    expect(ask).toMatchObject({ call: { input }, requestedBy: "ada" });
    const ended = () =>
      expect.poll(() => served.events(id, "turn_completed"), { timeout: 20_000 }).toHaveLength(1);
    return { ...served, ask, runs, ended };
  }

  test("is given from a manager's inbox", { timeout: 60_000 }, async () => {
    const { connect, runs, ended } = await asked();
    const max = await connect("extended", { principal: "max", submittedBy: "max" });
    await max.request("_tantra_acp/inbox/watch", { limit: 1 });
    const [{ askId, message }] = max.frames[0].params.entries;
    const { sessionId, options, _meta } = message.params;
    expect(Object.assign({}, ..._meta["tantra-acp"].call)).toMatchObject({ rawInput: input });
    const result = select(options.find((option) => option.kind === "allow_once").optionId);
    const answer = { sessionId, askId, commandId: randomUUID(), result };
    expect(await max.request("_tantra_acp/ask/answer", answer)).toEqual({ counted: true });
    await ended();
    expect(runs()).toBe(1);
  });

  test.each([true, false])("takes %s from the backend", { timeout: 60_000 }, async (allow) => {
    const { runtime, ask, runs, ended } = await asked();
    expect(await runtime.answerAsk(ask.askId, { allow }, { by: "max" })).toBe(true);
    await ended();
    expect(runs()).toBe(Number(allow));
  });
});
