const MAX_FRAMES = 64;
/** A parsed frame can take twenty times its size. */
const MAX_CHARACTERS = 4 * 1024 * 1024;

/** The frames of one client that are being handled. While it is full, a transport reads no more. */
export class InFlight {
  readonly #frames = new Set<Promise<void>>();
  #characters = 0;

  get full(): boolean {
    return this.#frames.size >= MAX_FRAMES || this.#characters >= MAX_CHARACTERS;
  }

  /** Resolves once `handling` has, and the frame no longer counts. */
  add({ length }: string, handling: Promise<void>): Promise<void> {
    const handled = handling.finally(() => {
      this.#frames.delete(handled);
      this.#characters -= length;
    });
    this.#frames.add(handled);
    this.#characters += length;
    return handled;
  }

  async room(): Promise<void> {
    while (this.full) await Promise.race(this.#frames);
  }

  async empty(): Promise<void> {
    await Promise.all(this.#frames);
  }
}
