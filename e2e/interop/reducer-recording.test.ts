import { apply, askOf, descendants, empty, treeRunning } from "tantra-acp/client";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { readRecording } from "./support/recordings.js";

const recorded = readRecording("tantra-session.json");

const fold = (frames, from = empty()) =>
  frames.reduce((transcript, { sessionId, update }) => apply(transcript, sessionId, update), from);
const cursorOf = ({ update }) => update._meta?.tantra?.cursor;

describe.skipIf(!recorded)("a session recorded from the Python server", () => {
  let recording;
  let root;
  beforeAll(() => {
    recording = JSON.parse(recorded);
    root = recording.live[0].sessionId;
  });

  test("live, replayed from the start and resumed from a cursor, it is one transcript", () => {
    const { live, start, after } = recording;
    // What a resume sends after its replay: the recording's replays leave it out.
    const snapshot = live.filter(
      (frame) => !cursorOf(frame) && frame.update.sessionUpdate !== "state_update",
    );
    const beforeDrop = live.slice(
      0,
      live.findIndex((frame) => cursorOf(frame) === after.cursor) + 1,
    );

    expect(fold([...start, ...snapshot])).toEqual(fold(live));
    expect(fold([...beforeDrop, ...after.updates, ...snapshot])).toEqual(fold(live));
  });

  test("its entries tell the story", () => {
    const { entries, state, queue } = fold(recording.live).sessions[root];
    expect(entries).toMatchObject([
      { kind: "user", content: [{ text: "Run the checks." }] },
      { kind: "thought", text: "Plan the checks first.", final: true },
      { kind: "agent", text: "Checking the system.", final: true },
      { kind: "tool", name: "deploy", status: "completed", rawOutput: "deployed", progress: [] },
      { kind: "tool", name: "survey", rawOutput: "Ada:blue", progress: ["Collecting answers"] },
      { kind: "message", sender: root, text: "Look around.", finished: false },
      { kind: "agent", text: "Spawned the scout." },
      { kind: "message", sender: root, text: "Look again." },
      { kind: "agent", text: "Sent it." },
      { kind: "message", recipient: root, text: '{"answer":42}', finished: true },
      { kind: "agent", text: "The scout finished." },
      { kind: "user", content: [{ text: "Start a long task." }] },
      { kind: "agent", text: "Working ", final: false },
      { kind: "status", id: "78.0", stopReason: "cancelled" },
    ]);
    expect(state).toEqual({ state: "idle", stopReason: "cancelled" });
    expect(queue).toEqual([]);
  });

  test("the mirror keeps the tree running while only the child works", () => {
    const { live, mirror } = recording;
    const idleRoot = fold(live);
    expect(mirror.map((frame) => treeRunning(fold([frame], idleRoot), root))).toEqual([
      true,
      false,
      true,
      false,
    ]);

    const transcript = fold(mirror, idleRoot);
    expect(descendants(transcript, root).map((id) => transcript.roster[id])).toEqual([
      { parentId: root, title: "scout", state: { state: "idle", stopReason: "_tantra_finished" } },
    ]);
  });

  test("askOf gives the answers that the server accepted", () => {
    const respond = vi.fn();
    const asks = recording.requests.map(({ method, params }) => askOf({ method, params, respond }));
    [true, "Ada", "blue"].forEach((value, n) => asks[n].respond(value));

    expect(asks.map(({ kind }) => kind)).toEqual(["approval", "free_text", "choice"]);
    expect(respond.mock.calls.flat()).toEqual(recording.requests.map(({ result }) => result));
  });
});
