import { formatBytes, type FormProblem } from "tantra-acp/client";

const EXPECTED = new Map([
  ["number", "a number"],
  ["integer", "a whole number"],
  ["email", "an email address"],
  ["uri", "a whole address, such as https://example.com"],
  ["date", "a date"],
  ["date-time", "a date and a time"],
]);

/** In the reader's locale: the hour alone for today, and the year only if it is another. */
function shortTime(date: Date): string {
  const now = new Date();
  const day = date.toDateString() === now.toDateString() ? undefined : "numeric";
  const year = date.getFullYear() === now.getFullYear() ? undefined : "numeric";
  const month = day && "short";
  return date.toLocaleString(undefined, { year, month, day, hour: "numeric", minute: "2-digit" });
}

/** Every word that the components show or announce, in English. */
export const defaultLabels = {
  // Sessions
  sessions: "Sessions",
  newSession: "New session",
  untitled: "Untitled",
  noSessions: "No sessions yet",
  loading: "Loading…",
  loadMore: "Load more",
  sessionTitle: "Session title",
  rename: "Rename",
  delete: "Delete",
  confirmDelete: "Delete for good?",
  /** The count is undefined while some of them may not be loaded. */
  confirmDeleteVersions: (count?: number): string =>
    `Delete all ${count ?? "its"} versions for good?`,
  keep: "Keep",
  updatedAt: shortTime,

  // Transcript
  transcript: "Transcript",
  emptyTitle: "What should the agent do?",
  emptyHint: "Write a prompt below to begin.",
  notFound: "This session does not exist, or was deleted.",
  jumpToLatest: "Jump to latest",
  you: "You",
  agent: "Agent",
  parentAgent: "Parent agent",
  thinking: "Thinking…",
  thought: "Thought",
  compacted: "Earlier context was summarised",
  messageFrom: (name: string): string => `From ${name}`,
  messageTo: (name: string): string => `To ${name}`,
  finalResult: "final result",
  event: "Event",
  turnCancelled: "Turn cancelled",
  stoppedAgents: (titles: string[]): string => `No longer at work: ${titles.join("; ")}`,
  turnInterrupted: "Turn interrupted",
  turnFailed: "Turn failed",
  turnEnded: (reason: string): string => `Turn ended: ${reason}`,
  renderFailed: "This entry could not be shown.",
  partFailed: "This part could not be shown.",
  copy: "Copy",
  copied: "Copied",
  copyFailed: "Could not copy",
  code: "Code",
  table: "Table",
  image: "Image",

  // Tools, tasks and agents
  tool: "Tool",
  input: "Input",
  pending: "Pending",
  running: "Running",
  completed: "Completed",
  failed: "Failed",
  stopped: "Stopped",
  waiting: "Waiting",
  idle: "Idle",
  finished: "Finished",
  moreLines: (count: number): string => `… +${count} ${count === 1 ? "line" : "lines"}`,
  showAll: "Show all",
  showLess: "Show less",
  exitCode: (code: number): string => `exit code ${code}`,
  medium: (type: string, name: string | undefined): string => (name ? `${type}: ${name}` : type),
  fileOperation: (operation: string): string => operation,
  plan: "Plan",
  agents: "Agents",
  backToSession: "Back",

  // Asks
  approvalNeeded: "Approval needed",
  question: "Question",
  askedBy: (name: string): string => `from ${name}`,
  askAnnouncement: "The agent needs an answer from you.",
  askDetails: "Details",
  allow: "Allow",
  deny: "Deny",
  allowAll: "Allow all",
  outOfView: (count: number): string => `Leaves out ${count} not in full view`,
  approvalsNeeded: (count: number): string => `${count} approvals needed`,
  waitingForApprover: "Waiting for an approver",
  approverAnnouncement: "The agent is waiting for somebody else to answer.",
  yourAnswer: "Your answer",
  submit: "Submit",
  hideAsk: "Later",
  showAsk: "Review",
  askOffline: "You can answer once the connection is back.",
  readOnly: "This tab is only watching.",
  cannotPrompt: "You can read this chat, but not write in it.",
  shared: "Shared",
  /** Above a prompt that someone else sent. */
  sentBy: (userId: string): string => userId,
  needsControl: "This tab is only watching. Take control to answer or send from here.",
  takeControl: "Take control",

  // Composer
  message: "Message",
  placeholder: "Ask the agent anything",
  roomPlaceholder: "Ask anything, or @ an agent",
  send: "Send",
  stop: "Stop",
  members: "Agents in this room",
  queue: "Queued prompts",
  queued: "Queued",
  sendNow: "Send now",
  steering: "Up next",
  sendingNow: "Sending a queued prompt now…",
  willSteer: "Sending a message declines the request above.",
  behindApprover: "The agent reads this only after the approver answers. Stop cancels the request.",
  steeredAway: "Declined by a new message",
  withdraw: "Remove from queue",
  held: "Waiting to be sent",
  notSent: "Not sent",
  retry: "Retry",
  discard: "Discard",
  dismiss: "Dismiss",
  contextUsed: "Context used",
  tokens: (used: number, size: number): string =>
    `${used.toLocaleString()} of ${size.toLocaleString()} tokens`,
  cost: (amount: number, currency: string): string => `${amount.toFixed(2)} ${currency}`,

  // Connection
  connecting: "Connecting…",
  reconnecting: "Reconnecting…",
  nextRetry: (seconds: number): string => `Next try in ${seconds} s`,
  connectionFailed: "Could not reach the server.",
  retryNow: "Retry now",

  // What waits for the server
  sending: "Sending…",
  stopping: "Stopping…",
  withdrawing: "Removing a queued prompt…",
  changingOption: (name: string): string => `Changing ${name}…`,
  renaming: "Renaming…",
  deleting: "Deleting…",
  undo: "Undo",
  catchingUp: "Catching up…",
  signInNeeded: "Sign in to go on.",
  signingIn: "Signing in…",
  unauthorized: "Sign in to continue.",

  // Sessions
  searchSessions: "Search sessions",
  noMatches: "No sessions match",
  searchOffline: "Until the connection is back, only the sessions that are loaded are searched.",
  unreadFilter: "Show only unread",
  needsAnswer: "Needs an answer",
  waitingFilter: (count: number): string => `Waiting for you (${count})`,
  sessionRunning: "Running",
  unread: "Unread",
  notFoundTitle: "Session not found",
  skipToComposer: "Skip to the prompt field",

  // Transcript
  loadEarlier: "Show earlier messages",
  loadingEarlier: "Loading earlier messages…",
  sources: "Sources",
  formula: "Formula",
  footnote: (label: string): string => `Footnote ${label}`,
  backToFootnote: (label: string): string => `Back to mark ${label}`,
  /** `kind` is note, tip, important, warning or caution. */
  callout: (kind: string): string => kind.charAt(0).toUpperCase() + kind.slice(1),
  entryTime: shortTime,

  // Tools, tasks and agents
  denied: "Denied",
  expired: "Expired",
  notRun: "Not run",
  waitingForPage: "Waiting for the page",
  cancelTool: "Cancel call",
  endedBySignal: (signal: string): string => `ended by ${signal}`,
  unreported: "No report",
  unknown: "Outcome unknown",
  unknownHint: "It may have taken effect. Check before running it again.",

  // Files
  attach: "Attach",
  attachments: "Attachments",
  dropFiles: "Drop files to attach them",
  removeFile: (name: string): string => `Remove ${name}`,
  uploading: (name: string): string => `Uploading ${name}`,
  download: (name: string): string => `Download ${name}`,
  downloadFailed: (name: string, why: string): string => `${name} could not be downloaded: ${why}`,
  tooManyFiles: (name: string, limit: number): string =>
    `${name} is one too many: the limit is ${limit} files.`,
  isFolder: (name: string): string => `${name} is a folder. Attach the files in it.`,
  fileSize: formatBytes,

  // Asks
  showJson: "JSON",
  addReason: "Give a reason",
  reason: "Why are you denying it?",
  changeInput: "Change input",
  inputChanges: (changes: string): string => `Changed ${changes}`,
  undoChanges: "Undo changes",
  callInput: "Input",
  invalidJson: "Enter valid JSON.",
  decline: "Decline",
  openPage: (host: string): string => `Open ${host}`,
  noChoice: "Not chosen",
  formProblem: (problem: FormProblem): string => {
    if (problem.rule === "required") return "This is required.";
    if (!("expected" in problem)) return "Pick one of the choices.";
    const { rule, expected } = problem;
    if (rule === "pattern") return `Enter a text that matches ${expected}`;
    if (rule === "exclusiveMinimum") return `Enter more than ${expected}.`;
    if (rule === "exclusiveMaximum") return `Enter less than ${expected}.`;
    if (typeof expected === "string") return `Enter ${EXPECTED.get(expected) ?? "a valid value"}.`;
    const bound = `${rule.startsWith("min") ? "at least" : "at most"} ${expected}`;
    if (rule.endsWith("Items")) return `Pick ${bound}.`;
    return rule.endsWith("Length") ? `Enter ${bound} characters.` : `Enter ${bound}.`;
  },
  ambiguousNumber: "Leave out the thousands separator, or use your decimal mark for a fraction.",
  inexactNumber: "This number has too many digits to be kept exactly.",
  answered: "Answered",
  notAnswered: "Not answered",
  declined: "Declined",
  allowed: "Allowed",
  alwaysAllow: "Always allow",
  alwaysAllowed: "Always allowed",
  allowedFromNowOn: "Allowed from now on",
  revokeAllowance: (tool: string): string => `Ask again before running ${tool}`,
  timeLeft: (seconds: number): string => `${duration(seconds)} left`,
  expiresSoon: "This expires soon.",
  allowedChanged: "Changed and allowed",
  opened: "Opened",
  answeredBy: (outcome: string, name: string): string => `${outcome} by ${name}`,
  yes: "Yes",
  no: "No",

  // Inbox
  inbox: "Inbox",
  emptyInbox: "Nothing is waiting for you.",
  inboxCount: (count: number, capped: boolean): string => `${count}${capped ? "+" : ""} waiting`,
  requestedBy: (user: string): string => `Requested by ${user}`,
  openChat: (title: string | null): string => (title ? `Open “${title}”` : "Open the chat"),

  // Versions
  edit: "Edit",
  editMessage: "Edit message",
  editHint: "This makes a new version. The old one is kept.",
  editWaits: "You can save this once the agent is idle and in reach.",
  cancelEdit: "Cancel",
  saveEdit: "Save",
  savingEdit: "Saving…",
  regenerate: "Regenerate",
  previousVersion: "Previous version",
  nextVersion: "Next version",
  version: (number: number, count: number): string => `${number} / ${count}`,
  toolsStand:
    "Tools have run since this prompt. What they did is not undone, and they may run again.",
  regenerateAnyway: "Regenerate anyway",
  otherVersionBusy: "The agent is at work in another version.",
  toolsNotUndone: "Tools ran in an earlier version. What they did is not undone.",

  // Composer
  commands: "Commands",
  suggestions: "Suggestions",
  toMainAgent: "This goes to the main agent.",
  droppedPrompts: "Removed prompts",
  dropped: "Removed",
  restore: "Restore",
  forgetDropped: "Clear",
  context: "Context",
  contextUsedBy: (name: string): string => `Context used by ${name}`,
};

/** The words of the components. Pass any of them as `labels` to translate or reword. */
export type Labels = typeof defaultLabels;

/** In the two largest units, rounded down, so that it never promises more time than there is. */
function duration(seconds: number): string {
  const parts = Object.entries({
    d: Math.floor(seconds / 86_400),
    h: Math.floor(seconds / 3600) % 24,
    min: Math.floor(seconds / 60) % 60,
    // Seconds that tick are only a distraction while there are many minutes.
    s: seconds < 300 ? seconds % 60 : 0,
  });
  const first = parts.findIndex(([, count]) => count > 0);
  return parts
    .slice(first, first + 2)
    .flatMap(([unit, count]) => (count > 0 ? `${count} ${unit}` : []))
    .join(" ");
}
