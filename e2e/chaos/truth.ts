import { apply, empty, TantraAcpClient, type Transcript } from "tantra-acp/client";
import type { JournalEvent } from "../../dev-server/src/journal/events.js";
import type { SessionHeader } from "../../dev-server/src/journal/header.js";
import type { World } from "./world.js";

/** A session as the server has stored it. */
export interface Stored extends SessionHeader {
  events: JournalEvent[];
}

export async function readHeaders({ journal }: World, rootIds: string[]): Promise<SessionHeader[]> {
  const trees = await Promise.all(rootIds.map((rootId) => journal.readTree(rootId, 0)));
  return trees.flatMap((tree) => tree!.headers);
}

export async function readJournal(world: World, rootIds: string[]): Promise<Stored[]> {
  return Promise.all(
    (await readHeaders(world, rootIds)).map(async (header) => {
      const logged = await world.journal.readEvents(header.id, 0, header.lastSeq);
      return { ...header, events: logged.map(({ event }) => event) };
    }),
  );
}

/** Lends a bare client on a sound network. */
export async function withClient<T>(
  world: World,
  use: (client: TantraAcpClient, transcript: () => Transcript) => Promise<T>,
): Promise<T> {
  let transcript = empty();
  const client = new TantraAcpClient({
    url: "ws://chaos/acp",
    webSocketFactory: () => world.dial(),
    onUpdate: (sessionId, update) => (transcript = apply(transcript, sessionId, update)),
  });
  try {
    await client.connect();
    return await use(client, () => transcript);
  } finally {
    client.disconnect();
  }
}

/** These sessions from their start, as a new reader gets them. Roots come first. */
export function replay(world: World, sessions: SessionHeader[]): Promise<Transcript> {
  return withClient(world, async (client, transcript) => {
    for (const { id, parentId } of sessions) {
      await client.resume(id);
      // The snapshot follows the response, and so comes before the next one.
      await (parentId ? client.close(id) : client.listSessions());
    }
    return transcript();
  });
}
