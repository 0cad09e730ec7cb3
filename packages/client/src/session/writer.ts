/**
 * Whether this client is the one that may prompt, answer and stop in a session. Each act of a user
 * buys one claim, which always wins. All other claims are conditional, and displace nobody. So two
 * tabs cannot take the writer back and forth.
 */
export type WriterState =
  /** The server has not said who writes since the session was last resumed. */
  | { name: "unknown" }
  /** Another client writes. */
  | { name: "reading" }
  /** It may be free, so a conditional claim is worth making. */
  | { name: "vacant" }
  /** A user has acted, and the claim that this bought is not made yet. */
  | { name: "wanted" }
  /** `otherwise` is what the state becomes if the claim fails. */
  | { name: "claiming"; otherwise: WriterState }
  /** A new object for each grant, so a late refusal can be told from one of this grant. */
  | { name: "writing" }
  /** The bare client holds its prompts until the app claims. */
  | { name: "paused" };

export type WriterEvent =
  /** The server made this client the writer, gave it to another, or lost its lease. */
  | "granted"
  | "replaced"
  | "lost"
  /** The server says whether any connection has it. */
  | "free"
  | "held"
  /** The socket ended, or the session was resumed as a reader. */
  | "detached"
  /** A user acted, or took the act back. */
  | "want"
  | "unwant"
  /** A claim was sent, or did not win. */
  | "claim"
  | "declined"
  | "pause"
  | "unpause";

export const UNKNOWN_WRITER: WriterState = { name: "unknown" };

export function nextWriter(state: WriterState, event: WriterEvent): WriterState {
  if (event === "granted") return state.name === "writing" ? state : { name: "writing" };
  if (event === "claim") return { name: "claiming", otherwise: { name: "reading" } };
  if (event === "pause") return { name: "paused" };
  switch (state.name) {
    case "claiming":
      if (event === "declined") return state.otherwise;
      return { ...state, otherwise: nextWriter(state.otherwise, event) };
    case "paused":
      return event === "unpause" ? UNKNOWN_WRITER : state;
    case "wanted":
      return event === "unwant" ? { name: "vacant" } : state;
    case "writing":
      break;
    default:
      if (event === "want") return { name: "wanted" };
      if (event === "free") return { name: "vacant" };
      // The holder in a snapshot may be this client's own dead socket. Only a claim can tell.
      if (event === "held" && state.name === "unknown") return { name: "vacant" };
  }
  if (event === "replaced") return { name: "reading" };
  if (event === "lost") return { name: "vacant" };
  return event === "detached" ? UNKNOWN_WRITER : state;
}
