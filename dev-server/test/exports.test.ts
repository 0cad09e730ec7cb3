import { expect, test } from "vitest";

/** An export is a promise: add to these lists with care, and never take from them. */
const PUBLIC = {
  client: `TantraAcpClient TantraAcpError addRequest apply askOf checkForm choicesOf
    descendants empty fileOf formatBytes isKnownBlock isPicture isTextBlock numbersIn
    outcomeOf pendingRequest readNumber removeRequest reset treeRunning`,
  react: `AcpProvider Entries createAcpStore useAcpStore useAllowances useBusyVersions useClientTool
    useConnection useDraft useEntry useEntryInfo useFiles useInbox usePendingAsk
    useRoster useSession useSessions`,
  ui: `AgentChat Allowances AskDialog Attachments CodeBlock Composer ConfigPicker ConnectionBanner ContextMeter Inbox Markdown Notices Plan
    PromptQueue Roster SessionList TakeControl ToolCard Transcript UiProvider defaultLabels
    defaultRenderers useLabels`,
  server: `AccessDeniedError AcpServer AskDeclinedError
    CommandConflictError ConfigRefusedError FamilyCallError
    FileNotFoundError FileRefusedError ForkRefusedError
    InvalidPromptError MemoryStore ModelBusyError PublicError QueueFullError Runtime RuntimeClosedError
    SessionExistsError SessionNotFoundError StoreDamagedError TurnEndedError TurnInterruptedError
    UnavailableError WriterRequiredError
    askForm askToVisit createTestServer demo fileOf
    replay room scenario`,
  "server/node": `AcpWebSocket PostgresStore SessionInvalidatedError SqliteStore externalAgent
    serveAcp serveStdio startDevServer`,
  playwright: "expect test",
  jest: "withAcp",
  msw: "acpHandlers chatHandlers",
  testing: "renderWithAcp",
  vite: "acpDevServer",
  ai: "agentTool aiSdkAgent importChat turnOf",
  "ag-ui": "agUiAgent",
  "use-chat": "acpChatTransport chatHistory useChatHistory",
  store: "createAcpStore",
};

test.each(Object.entries(PUBLIC))("tantra-acp/%s exports what it promises", async (path, names) => {
  const entry = `tantra-acp/${path}`;
  expect(Object.keys(await import(entry)).toSorted()).toEqual(names.split(/\s+/));
});
