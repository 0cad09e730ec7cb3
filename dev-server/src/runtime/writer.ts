import type { WriterFence } from "../journal/store.js";
import type { Draft } from "./draft.js";
import { WriterRequiredError } from "./errors.js";

/** The right to prompt, answer and cancel in one tree, until the next claim. */
export interface Writer {
  readonly rootId: string;
  readonly claimId: string;
  readonly epoch: number;
}

export interface ClaimOptions {
  /** Names the client across its connections. */
  clientId?: string;
  /** Checked inside the commit: a claim that is aborted by then changes nothing. */
  signal?: AbortSignal;
}

type Holder = NonNullable<WriterFence["holder"]>;

export function claim(draft: Draft, holder: Holder): Writer {
  const epoch = draft.tree.writer.epoch + 1;
  draft.updateTree({ writer: { epoch, holder } });
  return { rootId: draft.tree.rootId, claimId: holder.claimId, epoch };
}

/** Whether nobody but this client's own earlier connection could be using the writer. */
export async function isFreeFor(draft: Draft, clientId: string | undefined): Promise<boolean> {
  const { holder } = draft.tree.writer;
  if (!holder || (clientId !== undefined && holder.clientId === clientId)) return true;
  return !(await draft.isAlive(holder.workerId));
}

export function release(draft: Draft, claimId: string): void {
  const { epoch, holder } = draft.tree.writer;
  if (holder?.claimId === claimId) draft.updateTree({ writer: { epoch: epoch + 1, holder: null } });
}

export function checkFence(draft: Draft, writer: Writer): void {
  if (draft.tree.writer.epoch !== writer.epoch) throw new WriterRequiredError();
}
