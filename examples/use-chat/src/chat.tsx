import { useChat } from "@ai-sdk/react";
import { getToolName, isToolUIPart, lastAssistantMessageIsCompleteWithApprovalResponses } from "ai";
import { DefaultChatTransport, type UIMessage } from "ai";
import type { ReactNode } from "react";

const transport = new DefaultChatTransport({ api: "/api/chat" });

export function Chat(): ReactNode {
  const { messages, sendMessage, addToolApprovalResponse, status, error } = useChat({
    transport,
    sendAutomaticallyWhen: lastAssistantMessageIsCompleteWithApprovalResponses,
  });

  function show(part: UIMessage["parts"][number], index: number): ReactNode {
    if (part.type === "text") return <p key={index}>{part.text}</p>;
    if (!isToolUIPart(part) || part.state !== "approval-requested") return null;
    const { id } = part.approval;
    return (
      <p key={index}>
        Run {getToolName(part)}?{" "}
        <button onClick={() => void addToolApprovalResponse({ id, approved: true })}>Allow</button>{" "}
        <button onClick={() => void addToolApprovalResponse({ id, approved: false })}>Deny</button>
      </p>
    );
  }

  return (
    <>
      <h1>Support</h1>
      <div role="log">
        {messages.map(({ id, role, parts }) => (
          <div key={id} className={role}>
            {parts.map(show)}
          </div>
        ))}
      </div>
      {error && <p role="alert">{error.message}</p>}
      <form action={(form) => void sendMessage({ text: form.get("text") as string })}>
        <input name="text" aria-label="Message" required />
        <button disabled={status === "submitted" || status === "streaming"}>Send</button>
      </form>
    </>
  );
}
