import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { agUiAgent } from "tantra-acp/ag-ui";
import { aiSdkAgent } from "tantra-acp/ai";

const { LIMITS_AGENT: kind, LIMITS_ENDPOINT: url = "" } = process.env;

export default kind === "agUiAgent"
  ? agUiAgent({ url, accepts: ["image/*"] })
  : aiSdkAgent({ model: createOpenAICompatible({ name: "mock", baseURL: url })("mock") });
