// The dev server, with an agent that plays `Work`, and the gauges that the benchmarks read.
import { EventEmitter, once } from "node:events";
import { scenario } from "tantra-acp/server";
import { startDevServer, type DevServer } from "tantra-acp/server/node";
import { cpuNow } from "../../harness/index.js";
import { expose } from "./remote.js";
import { chunksOf, type Work } from "./workload.js";

const cues = new EventEmitter();

const helper = scenario((t) => t.finish("done"));

const agent = scenario(
  async (t) => {
    const { messages = 1, chunks, burst, children = 0 }: Work = JSON.parse(t.text);
    for (let child = 0; child < children; child++) await t.spawn("helper", "go");
    const words = chunksOf(chunks);
    for (let message = 0; message < messages; message++) {
      if (message > 0) await t.endMessage();
      for (let said = 0; said < chunks; said += burst ?? chunks) {
        if (burst) await once(cues, "cue");
        await t.say(words.slice(said, said + (burst ?? chunks)), { pace: 0 });
      }
    }
  },
  { subagents: { helper }, maxSteps: Infinity },
);

let server: DevServer | undefined;

const api = expose(
  {
    /** Takes a SQLite file or a `postgres://` address, and returns the address of the socket. */
    async start(location: string) {
      const options = { port: 0, allowMissingOrigin: true, scenario: agent };
      server = await startDevServer({ ...options, store: location });
      return server.webSocketUrl;
    },
    async cue() {
      while (!cues.emit("cue")) await once(cues, "newListener");
    },
    eventCount: async (sessionId: string) => (await server?.runtime.header(sessionId))?.lastSeq,
    cpuNow,
  },
  () => server?.close(),
);

export type OurServer = typeof api;
