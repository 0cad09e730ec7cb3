import { isMirror, updateIn } from "./trace.js";

const kindOf = (frame) => updateIn(frame).sessionUpdate;
const UNREPORTED = "no result: this call was still open when its turn ended";

/**
 * Where our frames are meant to differ from the Python server's; docs/internals/protocol.md says why.
 * Each takes out what only one side sends, and a comparison must name it to use it.
 */
export const DIFFERENCES = {
  "final text": {
    ours: (frames) =>
      frames.filter((frame, at) => {
        if (kindOf(frame) !== "agent_message") return true;
        const next = frames
          .slice(at + 1)
          .find((f) => f.params?.sessionId === frame.params.sessionId);
        return !next || updateIn(next).stopReason !== "cancelled";
      }),
  },
  "closed tools": {
    ours: (frames) => frames.filter((frame) => !JSON.stringify(frame).includes(UNREPORTED)),
  },
  "no turn after a cancel": {
    python(frames) {
      const rootId = frames.find((frame) => frame.result?.sessionId).result.sessionId;
      const ofRoot = (frame) => frame.params?.sessionId === rootId && !isMirror(frame);
      const woken = frames.findLastIndex((f) => ofRoot(f) && updateIn(f).state === "running");
      return frames.filter((frame, at) => at < woken || !ofRoot(frame));
    },
  },
  "the session of a -32002": {
    ours: (frames) =>
      frames.map((frame) =>
        frame.error?.data?.sessionId
          ? { ...frame, error: { ...frame.error, data: undefined } }
          : frame,
      ),
  },
  replay_complete: {
    ours: (frames) => frames.filter((frame) => kindOf(frame) !== "replay_complete"),
  },
  "state before the resume response": {
    ours: (frames) =>
      frames.filter(
        (frame, at) =>
          !(kindOf(frame) === "state_update" && frames[at + 1]?.answers === "session/resume"),
      ),
  },
};

export type Difference = keyof typeof DIFFERENCES;

export function exempt(side: "ours" | "python", frames, names: Difference[]) {
  return names.reduce((left, name) => DIFFERENCES[name][side]?.(left) ?? left, frames);
}
