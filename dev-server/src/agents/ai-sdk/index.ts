export { aiSdkAgent } from "./ai-sdk-agent.js";
export type { AiSdkOptions, AiSdkSettings } from "./options.js";
