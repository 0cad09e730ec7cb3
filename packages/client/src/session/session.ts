import type { Cursor } from "#protocol";
import { requestFrame } from "#rpc";
import { checkSize, errorAbout, type Params, type Peer } from "../connection/peer.js";
import { TantraAcpError } from "../errors.js";
import type { SessionStatus } from "../options.js";

const PROMPT = "session/prompt";

export interface PromptResult {
  /** The id of the user entry that the prompt becomes. */
  messageId: string;
}

interface Prompt {
  params: Params;
  /** From then on the server may have accepted it, whatever we hear. */
  sent: boolean;
  resolve(result: PromptResult): void;
  reject(error: TantraAcpError): void;
}

export interface SessionHost {
  /** The peer of a connection that is open. */
  openPeer(): Peer | undefined;
  publish(): void;
}

/** What outlives a socket for one open session: its cursor, its writer state and its outbox. */
export class Session {
  readonly id: string;
  readonly #host: SessionHost;
  /** In order. The first is the one in flight, if any is. */
  readonly #outbox = new Set<Prompt>();
  #inFlight = false;
  status: SessionStatus = { writer: false, cursor: null, paused: false };
  /** `status.cursor`, parsed. */
  applied: Cursor | undefined;
  /** Prompts wait for these resumes, because they decide who writes. */
  pendingResumes = 0;
  dropped = false;

  constructor(id: string, host: SessionHost) {
    this.id = id;
    this.#host = host;
  }

  moveTo(applied: Cursor | undefined, cursor: string | null): void {
    const { writer, paused } = this.status;
    this.applied = applied;
    this.status = { writer, cursor, paused };
  }

  setWriter(writer: boolean): void {
    this.status = { ...this.status, writer, paused: this.status.paused && !writer };
    this.flush();
  }

  setPaused(paused: boolean): void {
    this.status = { ...this.status, writer: false, paused };
  }

  prompt(params: Params): Promise<PromptResult> {
    return new Promise((resolve, reject) => {
      // The copy keeps a retry identical, whatever the caller does to its blocks.
      const copy = JSON.parse(checkSize(requestFrame(0, PROMPT, params))) as { params: Params };
      this.#outbox.add({ params: copy.params, sent: false, resolve, reject });
      this.flush();
    });
  }

  /** Takes back a prompt that the server has never seen. */
  withdraw(commandId: string): boolean {
    const prompt = [...this.#outbox].find(
      ({ params, sent }) => !sent && params._meta?.tantra.commandId === commandId,
    );
    if (prompt) this.#abandon(prompt);
    return prompt !== undefined;
  }

  abandonPrompts(): void {
    for (const prompt of this.#outbox) this.#abandon(prompt);
  }

  flush(): void {
    const [prompt] = this.#outbox;
    const peer = this.#host.openPeer();
    if (!prompt || !peer || this.#inFlight || this.status.paused || this.pendingResumes) return;
    const isRetry = prompt.sent;
    const wasWriter = this.status.writer;
    const accepted = (result: object): void => {
      this.#inFlight = false;
      this.#outbox.delete(prompt);
      prompt.resolve(result as PromptResult);
      this.flush();
    };
    const failed = (error: TantraAcpError): void => {
      this.#inFlight = false;
      // The socket dropped. The prompt keeps its place for the next one.
      if (error.code === "closed") return;
      if (!isRetry || error.code !== "writer_required") {
        this.#outbox.delete(prompt);
        prompt.reject(error);
      } else if (wasWriter || !this.status.writer) {
        // The first attempt's outcome is still unknown. Only a claim since this one lets it go on.
        this.setPaused(true);
        this.#host.publish();
      }
      this.flush();
    };
    this.#inFlight = prompt.sent = true;
    peer.start(PROMPT, prompt.params, accepted, failed);
  }

  #abandon(prompt: Prompt): void {
    this.#outbox.delete(prompt);
    const error = prompt.sent
      ? new TantraAcpError("uncertain", "The prompt got no answer, and may have been accepted")
      : new TantraAcpError("closed", "The prompt was not sent");
    prompt.reject(errorAbout(prompt.params, error));
  }
}
