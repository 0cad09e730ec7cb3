export { chatHistory } from "./history.js";
export { acpChatTransport } from "./transport.js";
export { useChatHistory, type ChatHistoryState, type RestoredChat } from "./use-chat-history.js";
