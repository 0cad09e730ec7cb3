import { apply, descendants, empty, reset, treeRunning } from "tantra-acp/client";
import { expect, test } from "vitest";
import { child, chunk, fold, state } from "./updates.js";

const idle = { state: { state: "idle" } };
const team = [
  ["s", child("a", idle)],
  ["a", child("a1", idle)],
  ["s", child("b", idle)],
  ["elsewhere", child("x", { state: { state: "running" } })],
  ["s", state("idle")],
].reduce((transcript, [id, update]) => apply(transcript, id, update), empty());

test("a roster entry names the session that reported it, and keeps what an update leaves out", () => {
  const { roster, sessions } = fold([child("c", idle), child("c", { title: "scout" })]);
  expect(roster).toEqual({ c: { parentId: "s", title: "scout", ...idle } });
  expect(sessions).toEqual({});
  expect(fold([child("c")]).roster.c).toEqual({ parentId: "s", title: null, state: null });
});

test("descendants come breadth-first, from this tree only", () => {
  expect(descendants(team, "s")).toEqual(["a", "b", "a1"]);
  expect(descendants(team, "b")).toEqual([]);
});

test("a cycle in the roster does not hang the walk", () => {
  expect(descendants(apply(team, "a1", child("s")), "s")).toEqual(["a", "b", "a1"]);
});

test("a tree runs while its root or any descendant is not idle", () => {
  const waiting = child("a1", { state: { state: "requires_action" } });
  expect(treeRunning(team, "s")).toBe(false);
  expect(treeRunning(team, "unknown")).toBe(false);
  expect(treeRunning(apply(team, "s", state("running")), "s")).toBe(true);
  expect(treeRunning(apply(team, "a", waiting), "s")).toBe(true);
});

test("reset drops one view, and keeps the roster and the other views", () => {
  const before = apply(team, "a", chunk("m", "hi"));
  const after = reset(before, "s");
  expect(Object.keys(after.sessions)).toEqual(["a"]);
  expect(after.sessions.a).toBe(before.sessions.a);
  expect(after.roster).toBe(before.roster);
  expect(reset(after, "s")).toBe(after);
});

test.each(["__proto__", "constructor", "toString"])("%s is an id like any other", (id) => {
  expect(team.sessions[id]).toBeUndefined();
  expect(team.roster[id]).toBeUndefined();
  const transcript = apply(apply(empty(), id, chunk(id, "hi")), "s", child(id));
  expect(Object.keys(transcript.sessions)).toEqual([id]);
  expect(transcript.sessions[id].entries).toMatchObject([{ id, text: "hi" }]);
  expect(descendants(transcript, "s")).toEqual([id]);
  expect(Object.keys(reset(transcript, id).sessions)).toEqual([]);
});
