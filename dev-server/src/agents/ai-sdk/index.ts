export { agentTool, type AgentTool, type AgentToolOptions } from "./agent-tool.js";
export { aiSdkAgent } from "./ai-sdk-agent.js";
export { importChat, type ImportChatOptions } from "./import-chat.js";
export type { AiSdkOptions, AiSdkSettings } from "./options.js";
export { turnOf } from "./tools.js";
