import { NIL, v5 } from "uuid";

const EPOCH = Date.UTC(2025, 0, 1, 12);
const MINUTE = 60_000;

const UUID = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}";
const ANY_ID = new RegExp(UUID, "g");
// Inside a JSON string these quotes would be escaped, so a prompt's text never matches.
const CHOSEN_ID = new RegExp(`(?<=[{,]\\s*"(commandId|clientId)"\\s*:\\s*")${UUID}(?=")`, "g");

/** The same series of UUIDs for the same names. */
export function idSeries(...names: (string | number)[]): () => string {
  let count = 0;
  return () => v5(JSON.stringify([...names, ++count]), NIL);
}

/**
 * Stands in for all that would differ between two runs. Clients draw their command ids at random,
 * and the ids of children derive from those, so the server is shown stand-ins and the clients
 * their own.
 */
export class Seeded {
  readonly #series: Record<"session" | "commandId" | "clientId", () => string>;
  readonly #standIns = new Map<string, string>();
  readonly #originals = new Map<string, string>();
  #minutes = 0;

  constructor(seed: number | string) {
    this.#series = {
      session: idSeries(seed, "session"),
      commandId: idSeries(seed, "command"),
      clientId: idSeries(seed, "client"),
    };
  }

  readonly newSessionId = (): string => {
    this.tick();
    return this.#series.session();
  };

  readonly now = (): Date => new Date(EPOCH + this.#minutes * MINUTE);

  /** Only a new session or a prompt moves the clock: how often it is read depends on timing. */
  tick(): void {
    this.#minutes++;
  }

  toServer(frame: string): string {
    // Such a session's id derives from its command id, so `newSessionId` is not asked.
    if (frame.includes('"session/new"') && frame.includes('"commandId"')) this.tick();
    return frame.replace(CHOSEN_ID, (id, field: "commandId" | "clientId") => {
      const standIn = this.#standIns.get(id) ?? this.#series[field]();
      this.#standIns.set(id, standIn);
      this.#originals.set(standIn, id);
      return standIn;
    });
  }

  toClient(frame: string): string {
    return frame.replace(ANY_ID, (id) => this.#originals.get(id) ?? id);
  }
}
