import { expect } from "vitest";
import { dial } from "../../../dev-server/test/acp/support/dial.js";
import { CAPABILITIES } from "../../../dev-server/test/acp/support/wire-client.js";
import { exempt, type Difference } from "./differences.js";
import { isMirror, normalise, updateIn } from "./trace.js";

/** Plays one story to both servers, and expects the same frames on each of its connections. */
export async function compare(servers, story, differences: Difference[] = []) {
  const [python, ours] = await Promise.all(
    (["python", "ours"] as const).map(async (side) => {
      const clients = [];
      await story(async (dialect) => {
        const client = await dial(servers[side].url);
        clients.push(client);
        await client.initialize(CAPABILITIES[dialect]);
        return client;
      });
      // The answer to this shows that nothing which was already due is still on its way.
      await Promise.all(clients.map((client) => client.request("_flush").catch(() => {})));
      return clients.map((client) => {
        const frames = client.frames.map((frame) => labelled(frame, client));
        return normalise(inStrands(exempt(side, frames, differences)));
      });
    }),
  );
  expect(ours).toEqual(python);
}

function labelled(frame, client) {
  const answers = !frame.method && client.methods.get(frame.id);
  return answers ? { ...frame, answers } : frame;
}

/**
 * Sorts frames into the strands within which the protocol fixes their order: each session's
 * transcript, the root's with the responses; the asks; the prompts' responses; the writer's state.
 * A mirror may skip states, so only its last counts.
 */
function inStrands(frames) {
  const strands = new Map(["root", "prompts", "asks", "writer"].map((name) => [name, []]));
  const children = new Set(frames.map((frame) => updateIn(frame).sessionId).filter(Boolean));
  const mirrors = new Map();
  for (const frame of frames) {
    const name = strandOf(frame, children);
    if (name === "mirror") mirrors.set(updateIn(frame).sessionId, frame);
    else strands.set(name, [...(strands.get(name) ?? []), frame]);
  }
  return [...[...strands.values()].flat(), ...mirrors.values()];
}

function strandOf(frame, children) {
  if (frame.answers === "session/prompt") return "prompts";
  if (frame.method && frame.method !== "session/update") return "asks";
  if (updateIn(frame).reason === "replaced") return "writer";
  if (isMirror(frame)) return "mirror";
  return children.has(frame.params?.sessionId) ? frame.params.sessionId : "root";
}
