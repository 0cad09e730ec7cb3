import type { Peer } from "../peer.js";

/** A retry comes within seconds, so only the latest are worth keeping. */
const MAX_REMEMBERED = 1000;

/** By server, then by command id: the session that each `session/new` made, if it made one. */
const creations = new WeakMap<Peer["host"], Map<string, Promise<string | undefined>>>();

/** The session that an earlier attempt made, once that attempt is over. */
export async function createdBy({ host }: Peer, commandId: string): Promise<string | undefined> {
  const id = await creations.get(host)?.get(commandId);
  return id && (await host.runtime.header(id)) ? id : undefined;
}

export function rememberCreation(
  { host }: Peer,
  commandId: string,
  made: Promise<{ id: string }>,
): void {
  const known = creations.get(host) ?? new Map<string, Promise<string | undefined>>();
  creations.set(host, known);
  known.set(
    commandId,
    made.then(({ id }) => id).catch(() => undefined),
  );
  if (known.size > MAX_REMEMBERED) known.delete(known.keys().next().value!);
}
