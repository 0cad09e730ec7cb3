// A Jest setup file: adds the standard globals that its jsdom leaves out.
import { TextDecoder, TextEncoder } from "node:util";
import { deserialize, serialize } from "node:v8";
import { MessageChannel } from "node:worker_threads";

/** React listens on a channel for good, which would keep Jest from exiting. */
class BackgroundChannel extends MessageChannel {
  constructor() {
    super();
    // Adding a listener holds the process again, so this waits until one has been added.
    void Promise.resolve().then(() => this.port1.unref());
  }
}

const globals = {
  TextDecoder,
  TextEncoder,
  MessageChannel: BackgroundChannel,
  structuredClone: (value: unknown): unknown => deserialize(serialize(value)),
};

for (const [name, value] of Object.entries(globals)) {
  if (!(name in globalThis)) Object.assign(globalThis, { [name]: value });
}
