/** A page that does what the report's cures say. It needs no browser, so its cases are quick. */
import { Chat } from "@ai-sdk/react";
import {
  DefaultChatTransport,
  lastAssistantMessageIsCompleteWithApprovalResponses as approvalsAreIn,
  lastAssistantMessageIsCompleteWithToolCalls as resultsAreIn,
} from "ai";
import { expect, test } from "tantra-acp/playwright";
import { scenario } from "tantra-acp/server";

const trip = scenario(async (t) => {
  const { result } = await t.clientTool("locate");
  await t.say(`You are in ${String(result)}. `);
  await t.tool({ name: "book", approval: true, result: "ok" });
  await t.say("It is booked.");
});

test("a page that resends and resumes", async ({ acp }) => {
  await acp.use(trip);
  let unanswered = false;
  const fetch = (...request) =>
    acp.fetch(...request).catch((error) => {
      unanswered = true;
      throw error;
    });
  const chat = new Chat({
    transport: new DefaultChatTransport({ fetch }),
    sendAutomaticallyWhen: (state) => approvalsAreIn(state) || resultsAreIn(state),
    onFinish({ finishReason }) {
      const recover = unanswered ? chat.sendMessage : chat.resumeStream;
      if (!finishReason) setTimeout(() => void recover());
      unanswered = false;
    },
  });
  const parts = () => chat.messages[1]?.parts ?? [];
  async function waiting(state) {
    const find = () => chat.status === "ready" && parts().find((part) => part.state === state);
    await expect.poll(find, { intervals: [100] }).toBeTruthy();
    return find();
  }

  void chat.sendMessage({ text: "Book a room" });
  const { toolCallId } = await waiting("input-available");
  await chat.addToolOutput({ tool: "locate", toolCallId, output: "Oslo" });
  const { approval } = await waiting("approval-requested");
  await chat.addToolApprovalResponse({ id: approval.id, approved: true });
  await expect
    .poll(() => [chat.status, chat.messages.length, ...parts().flatMap((part) => part.text ?? [])])
    .toEqual(["ready", 2, "You are in Oslo. ", "It is booked."]);
});
