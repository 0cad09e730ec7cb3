import type { ToolOutcome, Usage } from "#protocol";
import type { AskRequest, AskResponse, TokenCounts } from "../../journal/events.js";

/** A tool call as it is now. An agent can revise its title and its input, and an approver its input. */
export interface DescribedCall {
  name: string;
  title?: string;
  input: unknown;
}

interface AboutSession {
  /** The same each time that this event is handed over. */
  id: string;
  /** When it was stored, in ISO 8601. */
  at: string;
  rootId: string;
  /** The root, or the descendant in which it happened. */
  sessionId: string;
  /** The root's. */
  metadata: Record<string, string>;
}

interface AboutTurn extends AboutSession {
  agent: string;
  /** Absent for a call that ends after its turn. */
  turnId?: string;
  /** The turn's `user`. */
  requestedBy?: string;
  /**
   * Its chat was erased before it was heard. Every text, input and result in it is now empty, and
   * only a yes or a no is left of a response.
   */
  erased?: true;
}

export interface AboutAsk extends AboutTurn {
  askId: string;
  request: AskRequest;
  call?: DescribedCall;
  expiresAt?: string;
}

/** What `onEvent` hears of. It is as stored: `view` has not been applied. */
export type RuntimeEvent =
  | ({ type: "ask_raised" } & AboutAsk)
  | ({
      type: "ask_settled";
      /** `withdrawn` means that the agent took it back, or that its turn ended first. */
      outcome: "answered" | "expired" | "withdrawn";
      response?: AskResponse;
      answeredBy?: string;
    } & AboutAsk)
  | ({ type: "call_ended"; call: DescribedCall; outcome: ToolOutcome; result: unknown } & AboutTurn)
  | ({
      type: "turn_ended";
      outcome: "completed" | "failed" | "cancelled" | "interrupted";
      /** The tokens are this turn's. `used`, `size` and `cost` are the session's, as last reported. */
      usage: TokenCounts & Partial<Usage>;
    } & AboutTurn)
  | ({ type: "session_deleted" } & AboutSession);

/** An event counts as heard once this returns, or its promise resolves. */
export type EventHandler = (
  event: RuntimeEvent,
  /** The signal aborts after 30 s, or when the Runtime closes. The event is then handed over again. */
  options: { signal: AbortSignal },
) => unknown;
