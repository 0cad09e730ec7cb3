export { agUiAgent } from "./ag-ui-agent.js";
export type { AgUiOptions } from "./options.js";
