/** The SDK's own `Chat`, which is all of `useChat` but React, on our route or on our transport. */
import { Chat } from "@ai-sdk/react";
import {
  DefaultChatTransport,
  lastAssistantMessageIsCompleteWithApprovalResponses as approvalsAreIn,
  lastAssistantMessageIsCompleteWithToolCalls as resultsAreIn,
} from "ai";
import { createTestServer } from "tantra-acp/server";
import { createAcpStore } from "tantra-acp/store";
import { acpChatTransport } from "tantra-acp/use-chat";
import { expect, onTestFinished } from "vitest";
import { answerChat } from "../../src/chat/route.js";

export const WAYS = ["route", "transport"];

export const sendAutomaticallyWhen = (chat) => approvalsAreIn(chat) || resultsAreIn(chat);

export async function serverOf(options = {}) {
  const acp = await createTestServer({ logger: { warn() {}, error() {} }, ...options });
  onTestFinished(() => acp.close());
  return acp;
}

export function storeOn(acp, options = {}) {
  const { webSocketFactory } = acp;
  const timing = { reconnectBaseMs: 1 };
  const store = createAcpStore({
    url: "ws://test/acp",
    webSocketFactory,
    storage: false,
    timing,
    ...options,
  });
  onTestFinished(() => store.close());
  return store;
}

export const fetchFrom = (acp) => (url, init) =>
  answerChat(new Request(`http://test${url}`, init), (socket) => acp.accept(socket));

export function transportTo(acp, way) {
  return way === "route"
    ? new DefaultChatTransport({ fetch: fetchFrom(acp) })
    : acpChatTransport(storeOn(acp));
}

export function chatOn(transport, options = {}) {
  return new Chat({ id: "chat-1", transport, sendAutomaticallyWhen, ...options });
}

export const textOf = (message) =>
  message?.parts.map((part) => (part.type === "text" ? part.text : "")).join("");

export const callsOf = (message) => message.parts.filter((part) => "toolCallId" in part);

export async function approve(chat, approved = true, reason?: string) {
  const { approval } = callsOf(chat.lastMessage).find(
    ({ state }) => state === "approval-requested",
  );
  await chat.addToolApprovalResponse({ id: approval.id, approved, reason });
}

export async function endsWith(chat, text) {
  await expect
    .poll(() => [chat.status, chat.error, textOf(chat.lastMessage)])
    .toEqual(["ready", undefined, text]);
}
