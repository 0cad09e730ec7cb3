export { acpChatTransport, type AcpChatTransport } from "./transport.js";
export { useChatHistory, type ChatHistoryState, type RestoredChat } from "./use-chat-history.js";
