/** A tap on one socket to the real server, for what a correct server and network never do. */
export class Wire {
  /** What the client sent, parsed. */
  sent = [];
  /** What the server sent, parsed, whether or not it was passed on. */
  received = [];
  closedWith;
  /** Changes a frame on its way to the client. */
  rewrite = (frame) => frame;
  #socket;
  #listeners = { message: [], close: [] };
  #held;

  constructor(socket) {
    this.#socket = socket;
    socket.addEventListener("message", ({ data }) => {
      const frame = JSON.parse(data);
      this.received.push(frame);
      if (this.#held) this.#held.push(frame);
      else this.inject(this.rewrite(frame));
    });
  }

  send(frame) {
    this.sent.push(JSON.parse(frame));
    this.#socket.send(frame);
  }

  close(code) {
    this.closedWith = code;
    this.#socket.close(code);
  }

  addEventListener(type, listener) {
    this.#listeners[type]?.push(listener);
    if (type !== "message") this.#socket.addEventListener(type, listener);
  }

  calls(method) {
    return this.sent.filter((frame) => frame.method === method);
  }

  /** Hands the client a frame, as an object or as raw data. */
  inject(frame) {
    const data = frame?.jsonrpc ? JSON.stringify(frame) : frame;
    for (const listener of this.#listeners.message) listener({ data });
  }

  injectUpdate(sessionId, update) {
    this.inject({ jsonrpc: "2.0", method: "session/update", params: { sessionId, update } });
  }

  /** Keeps the server's frames in flight until `release`. */
  hold() {
    this.#held = [];
  }

  release(count = Infinity) {
    for (const frame of this.#held.splice(0, count)) this.inject(this.rewrite(frame));
    if (count === Infinity) this.#held = undefined;
  }

  /** Turns each response to a method into an error. */
  refuse(method, error) {
    this.rewrite = (frame) => {
      const refused = !frame.method && this.calls(method).some(({ id }) => id === frame.id);
      return refused ? { jsonrpc: "2.0", id: frame.id, error } : frame;
    };
  }

  /** Ends this socket alone, as the network would. */
  drop() {
    for (const listener of this.#listeners.close) listener({ code: 1006 });
  }
}
