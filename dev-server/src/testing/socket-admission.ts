/** Decides which new sockets get in. A socket's credentials are its URL's query string. */
export class SocketAdmission {
  readonly #used = new Set<string>();
  #expired = new Set<string>();
  #shut = false;

  /** Why a socket to `url` is turned away, if it is. */
  objection(url: string): string | undefined {
    if (this.#shut) return "connections are refused";
    const [credentials] = /\?.+/.exec(url) ?? [];
    if (credentials === undefined) return undefined;
    this.#used.add(credentials);
    return this.#expired.has(credentials) ? "its credentials have expired" : undefined;
  }

  shut(): void {
    this.#shut = true;
  }

  expire(): void {
    this.#expired = new Set(this.#used);
  }

  open(): void {
    this.#shut = false;
    this.#expired.clear();
  }
}
