import { UnavailableError } from "../journal/store.js";

/**
 * An error whose message is for the user. Of anything else that an agent or a tool throws, the
 * page shows only a fixed sentence.
 *
 * @example
 * throw new PublicError("There is no order A-99");
 */
export class PublicError extends Error {
  override readonly name: string = "PublicError";
}

/** An error that one of our agents has worded for the page. The app's `describeError` can overrule it. */
export class ExplainedError extends Error {}

// An agent's file can import its own copy of this package, as it does under `npx` or a bundler.
knowAcrossCopies(PublicError, Symbol.for("tantra-acp.PublicError"));
knowAcrossCopies(ExplainedError, Symbol.for("tantra-acp.ExplainedError"));

/** Has `instanceof` hold for the same class of another copy. Subclasses keep the usual test. */
function knowAcrossCopies(base: new () => Error, mark: symbol): void {
  Object.defineProperty(base.prototype, mark, { value: true });
  Object.defineProperty(base, Symbol.hasInstance, {
    value(this: new () => Error, value: unknown): boolean {
      if (this === base) return mark in Object(value);
      return Function.prototype[Symbol.hasInstance].call(this, value);
    },
  });
}

/** No session has this id, or it has been deleted. */
export class SessionNotFoundError extends Error {
  override readonly name = "SessionNotFoundError";

  constructor(sessionId: string) {
    super(`There is no session ${sessionId}`);
  }
}

/** For work on one of several sessions, which someone else may have deleted meanwhile. */
export async function unlessGone(work: Promise<unknown>): Promise<void> {
  await work.catch((error: unknown) => {
    if (!(error instanceof SessionNotFoundError)) throw error;
  });
}

/** This writer was released, or another tab has taken over. */
export class WriterRequiredError extends Error {
  override readonly name = "WriterRequiredError";
  override readonly message = "The writer was released or replaced";
}

/** A command id was used again, with other content than the first time. */
export class CommandConflictError extends Error {
  override readonly name = "CommandConflictError";

  constructor(commandId: string) {
    super(`Command ${commandId} was already used for something else`);
  }
}

/** The session's queue is full, or the user has too many chats at work. Try again later. */
export class QueueFullError extends Error {
  override readonly name = "QueueFullError";
}

/** A chat can be forked only at a prompt, and only within the limits on versions. */
export class ForkRefusedError extends Error {
  override readonly name = "ForkRefusedError";
}

/** On a store that workers share, a chat's model cannot change while the chat is at work. */
export class ModelBusyError extends Error {
  override readonly name = "ModelBusyError";
  override readonly message = "The model cannot change while coordinated work is active";
}

/** An agent would not take a value for one of its options. */
export class ConfigRefusedError extends PublicError {
  override readonly name = "ConfigRefusedError";
}

/** This worker is dead as far as the store can tell, or another one runs the tree. */
export class LeaseLostError extends UnavailableError {
  override readonly name = "LeaseLostError";
  override readonly message = "This worker does not hold the lease";
}

/** The Runtime has not been started, or has been closed. */
export class RuntimeClosedError extends Error {
  override readonly name = "RuntimeClosedError";
  override readonly message = "The Runtime is not running: call `await runtime.start()` first";
}

/** The reason of a turn's signal, and what its methods throw from then on. */
export class TurnEndedError extends Error {
  override readonly name = "TurnEndedError";
  override readonly message = "The turn has ended";
}

/** A durable agent throws it when it cannot go on with a turn. The page shows its message. */
export class TurnInterruptedError extends PublicError {
  override readonly name = "TurnInterruptedError";
}

/** The user declined a question. If the agent does not catch it, the turn ends without failing. */
export class AskDeclinedError extends PublicError {
  override readonly name = "AskDeclinedError";

  /** @param expired Nobody answered before the ask's deadline. */
  constructor(readonly expired = false) {
    super(expired ? "Nobody answered in time" : "The user declined to answer");
  }
}

/** A spawn, send, status or finish broke a rule. The transcript shows it as a failed call. */
export class FamilyCallError extends PublicError {
  override readonly name = "FamilyCallError";
}

/** A file breaks a rule. The message is for the person who attached it. */
export class FileRefusedError extends PublicError {
  override readonly name = "FileRefusedError";
}

/** A file has expired, was deleted, or is another session's. Nobody is told which. */
export class FileNotFoundError extends PublicError {
  override readonly name = "FileNotFoundError";

  constructor(fileName = "The file") {
    super(`${fileName} is no longer on the server.`);
  }
}

/** The missing file is one that a client is sending, so that client can upload it anew. */
export class UploadNotFoundError extends FileNotFoundError {}
