import type { Duplex } from "node:stream";
import type { PromptRequest, PromptResponse, Stream } from "@agentclientprotocol/sdk";
import { ExplainedError } from "../../../runtime/index.js";

/** The pipe to an agent that this process cannot start. The protocol is not its concern. */
export interface AgentTransport {
  /** Names it in errors and turn reports. */
  readonly name: string;
  /** Connects, and gives the bytes, as a socket does, or else the SDK's `Stream` of parsed messages. */
  open(): Duplex | Stream | Promise<Duplex | Stream>;
  /** Frees what `open` made. It always comes before the next `open`. */
  close(): void | Promise<void>;
  /** False makes the next prompt reconnect, so say it only when sure. */
  isAlive?(): boolean;
  /** Wraps each prompt. This is where a transport may throw a `SessionInvalidatedError`. */
  prompt?(request: PromptRequest, send: () => Promise<PromptResponse>): Promise<PromptResponse>;
  /** The transport vouches for the usage envelopes that it relays. Otherwise they are ignored. */
  readonly providesUsageMetadata?: boolean;
}

/** For a transport that is sure the agent lost the session before it began on the prompt. */
export class SessionInvalidatedError extends ExplainedError {
  override readonly name = "SessionInvalidatedError";
  /** Lets the prompt be sent once more, to a new session. */
  readonly recoveryAuthorized: boolean;

  constructor(reason: string, options: { recoveryAuthorized?: boolean } = {}) {
    super(reason);
    this.recoveryAuthorized = options.recoveryAuthorized === true;
  }
}
