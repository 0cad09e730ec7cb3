/** A thread of assistant-ui's primitives, on its runtime for the AI SDK. */
import {
  AssistantRuntimeProvider,
  ComposerPrimitive,
  MessagePrimitive,
  ThreadPrimitive,
} from "@assistant-ui/react";
import { useChatRuntime } from "@assistant-ui/react-ai-sdk";
import { lastAssistantMessageIsCompleteWithApprovalResponses } from "ai";
import { createElement as h } from "react";
import { createRoot } from "react-dom/client";

function Tool({ toolName, args, approval, respondToApproval }) {
  if (!approval || approval.approved !== undefined) return null;
  const button = (name, approved) =>
    h("button", { onClick: () => respondToApproval({ approved }) }, name);
  return h(
    "div",
    null,
    `Run ${toolName} with ${JSON.stringify(args)}?`,
    button("Allow", true),
    button("Deny", false),
  );
}

const components = { Text: ({ text }) => text && h("p", null, text), tools: { Fallback: Tool } };
const Message = () => h(MessagePrimitive.Parts, { components });

function Thread({ transport }) {
  const runtime = useChatRuntime({
    transport,
    sendAutomaticallyWhen: lastAssistantMessageIsCompleteWithApprovalResponses,
  });
  return h(
    AssistantRuntimeProvider,
    { runtime },
    h(ThreadPrimitive.Messages, { components: { Message } }),
    h(
      ComposerPrimitive.Root,
      null,
      h(ComposerPrimitive.Input),
      h(ComposerPrimitive.Send, null, "Send"),
    ),
  );
}

/** Returns what takes it away again. */
export function mount(element, transport) {
  const root = createRoot(element);
  root.render(h(Thread, { transport }));
  return () => root.unmount();
}
