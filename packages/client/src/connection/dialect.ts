import type { ContentBlock, fillForm, FileLimits, HistoryMode } from "#protocol";
import type { OptionValue, PromptContext, WriterMode } from "#protocol";
import { detailOf, hasCode } from "../errors.js";
import type { SignIn } from "../options.js";
import type { Params, Peer } from "./peer.js";

/** The profile fixes these two messages, and gives their code, -32602, other causes too. */
const REJECTED_CURSOR = /^(Unsupported replayFrom|Cursor beyond)/;

/** Where a client stands in a session. The mark tells this history from that of a restored backup. */
export interface Place {
  readonly cursor: string | null;
  readonly mark: string | undefined;
}

export interface Creation {
  metadata?: Record<string, string>;
  /** With it, a retry gets the session that the first attempt made. */
  commandId?: string;
  /** Only values of the options that `session/options` has offered. */
  options?: OptionValue[];
}

/**
 * All that differs between servers: what one can do, and how it is asked. This one is the tantra
 * profile, and the others say where they depart from it.
 */
export class Dialect {
  /**
   * The server speaks our version of the tantra-acp extensions. Only then does it say when the writer
   * is free, report a repeated prompt as a duplicate, and take one prompt out of its queue.
   */
  readonly extensions: boolean = false;
  /** The server has another version of the extensions, so the two speak only the profile. */
  readonly versionMismatch: boolean = false;
  /** Undefined if the server takes no uploads. */
  readonly fileLimits: FileLimits | undefined;
  /** The server takes a link to a file of any type, whatever `fileLimits` says of uploads. */
  readonly takesAnyLink: boolean = false;
  /** The server lists the pending asks of a tree, to readers too. */
  readonly listsAsks: boolean = false;
  /** When `stop` resolves, the server has acted on it, or has sent a notice of why not. */
  readonly confirmsStop: boolean = false;
  /** The server may answer a prompt only once the running turn has ended. */
  readonly holdsPrompts: boolean = false;
  /** A replay says which command each prompt came from, also to a page that did not send it. */
  readonly replaysCommandIds: boolean = true;
  /** A resume sends only what was missed, so whatever it sends is news. */
  readonly resumesAtCursor: boolean = true;
  readonly deletes: boolean = true;
  readonly renames: boolean = false;
  /** Checks a form's values, for a server that takes forms and would not say what is wrong with them. */
  declare readonly fillForm?: typeof fillForm;

  /** Set while the server wants its user to sign in. */
  get signIn(): SignIn | undefined {
    return undefined;
  }

  resumeParams({ cursor, mark }: Place, mode: WriterMode, history?: HistoryMode): Params {
    const replayFrom = cursor
      ? { type: "_tantra_after", cursor, mark: this.extensions ? mark : undefined }
      : { type: "start" };
    return { replayFrom, _meta: { tantra: { mode }, "tantra-acp": this.#asking(history) } };
  }

  newSessionParams(
    history?: HistoryMode,
    { metadata, commandId, options = [] }: Creation = {},
  ): Params {
    const asking = metadata ? { ...this.#asking(history), metadata } : this.#asking(history);
    const tantra = commandId && this.extensions ? { commandId } : undefined;
    const configOptions = options.map((option) => ({
      ...option,
      type: typeof option.value === "boolean" ? "boolean" : "id",
    }));
    return {
      ...(options.length > 0 && { configOptions }),
      ...((asking ?? tantra) && { _meta: { tantra, "tantra-acp": asking } }),
    };
  }

  #asking(history: HistoryMode | undefined): { history: HistoryMode } | undefined {
    return history && this.extensions ? { history } : undefined;
  }

  rejectsCursor(error: unknown): boolean {
    return hasCode(error, "invalid_params") && REJECTED_CURSOR.test(error.message);
  }

  promptParams(
    sessionId: string,
    commandId: string,
    prompt: readonly ContentBlock[],
    { context, steer }: { context?: PromptContext; steer?: boolean } = {},
  ): Params {
    // A server without the extensions still shows it to its hooks.
    return {
      sessionId,
      prompt,
      _meta: {
        tantra: { commandId },
        "tantra-acp": context || steer ? { context, steer } : undefined,
      },
    };
  }

  cancelParams(sessionId: string, commandId: string, scope?: StopScope): Params {
    const extension = scope && this.extensions ? { scope } : undefined;
    return { sessionId, _meta: { tantra: { commandId }, "tantra-acp": extension } };
  }

  /** A cancel gets no response. The answer to a ping behind it shows that it has arrived. */
  async stop(peer: Peer, params: Params): Promise<unknown> {
    peer.notify("session/cancel", params);
    return peer.ping();
  }
}

export class MismatchedDialect extends Dialect {
  override readonly versionMismatch = true;
}

export class ExtendedDialect extends Dialect {
  override readonly extensions = true;
  override readonly listsAsks = true;
  override readonly confirmsStop = true;
  override readonly renames = true;

  constructor(override readonly fileLimits: FileLimits | undefined) {
    super();
  }

  override rejectsCursor(error: unknown): boolean {
    return hasCode(error, "invalid_params") && detailOf(error.cause).code === "stale_cursor";
  }

  /** Our server answers a cancel that is sent as a request. */
  override stop(peer: Peer, params: Params): Promise<unknown> {
    return peer.call("session/cancel", params);
  }
}

/** What a cancel may hit, under `_meta["tantra-acp"].scope`. It spares all other work. */
export interface StopScope {
  /** The root's turn and inputs that had started or been queued by this cursor. */
  cursor?: string;
  /** These prompts, by command id, whenever they arrived. */
  prompts: string[];
  /** These sessions, with their descendants. */
  children: string[];
  /** Every child, and what children have sent the root, unless another prompt's turn is open. */
  related: boolean;
}
