import { describe, expect, test, vi } from "vitest";
import { drained, NOT_FOUND, notFound, READ_ONLY, serve } from "./support/serve.js";
import { after, cursorOf, select, START, tantra, text, WRITE } from "./support/wire-client.js";

const mirror = (client) =>
  client.frames
    .filter(
      ({ params }) => params?.update?.sessionUpdate === "subagent_update" && params.update.state,
    )
    .map(({ params }) => [params.sessionId, params.update.sessionId, params.update.state.state]);

async function withGrandchild(dialect?, options?) {
  const served = await serve(options);
  const { client, id } = await served.open(dialect);
  await client.prompt(id, "spawn spawn hi");
  const [childId, grandchildId] = await served.rested(id);
  return { ...served, client, id, childId, grandchildId };
}

describe("for a profile client", () => {
  test("no child's transcript is pushed, and the snapshot mirrors each on its parent, parents first", async () => {
    const { client, id, childId, grandchildId, join } = await withGrandchild();
    const late = await join(id, { replayFrom: START });
    expect(mirror(late)).toEqual([
      [id, childId, "idle"],
      [childId, grandchildId, "idle"],
    ]);
    for (const each of [client, late]) {
      expect(each.updates(grandchildId)).toEqual([]);
      expect(each.updates(childId)).toEqual(each.ofKind("subagent_update", childId));
    }
  });

  test("the mirror follows a child's state, with no cursor and no read of its journal", async () => {
    const { open, store, gate } = await serve({
      async script(t) {
        if (!t.session.parentId) return t.spawn("helper", "go", "Ada");
        await t.approve("Go on?");
        await t.gate("hold");
        await t.say("Not mirrored");
        await t.finish(1);
      },
    });
    const { client, id } = await open();
    await client.prompt(id, "hi");
    const { sessionId } = await client.update({ state: { state: "requires_action" } });
    client.respond(await client.approval(), select("allow"));
    await gate().reached;
    await drained();
    expect(mirror(client).at(-1)).toEqual([id, sessionId, "running"]);
    client.forget();
    const reads = vi.spyOn(store, "readEvents");
    gate().open();
    await client.update({ state: { state: "idle" } });
    expect(client.ofKind("subagent_update")).toEqual([
      {
        sessionUpdate: "subagent_update",
        sessionId,
        title: "Ada",
        state: { state: "idle", stopReason: "_tantra_finished" },
        ...tantra({ finished: true }),
      },
    ]);
    expect(reads.mock.calls.filter(([readId]) => readId === sessionId)).toEqual([]);
  });

  test("a child is resumed with cursors of its own: replay, response, state", async () => {
    const { client, grandchildId } = await withGrandchild("profile", { models: ["a"] });
    client.forget();
    expect(await client.resume(grandchildId, { replayFrom: after("5.0") })).toEqual({});
    await drained();
    expect(client.outline).toEqual(["agent_message", "state_update", "result", "state_update"]);
    expect(client.updates(grandchildId).map(cursorOf)).toEqual(["6.0", "7.0", undefined]);
    await expect(client.resume(grandchildId, { replayFrom: after("8.0") })).rejects.toMatchObject({
      code: -32602,
    });
  });

  test("an open child streams live, and closing it or its root never stops it", async () => {
    const { open, join, gate, rested, events } = await serve();
    const { client, id } = await open();
    await client.turn(id, "spawn hold");
    await gate().reached;
    const childId = client.ofKind("subagent_update")[0].sessionId;
    const [closesChild, closesRoot] = [await join(id), await join(id)];
    for (const each of [client, client, closesChild, closesRoot]) await each.resume(childId);
    await closesChild.request("session/close", { sessionId: childId });
    await closesRoot.request("session/close", { sessionId: id });
    gate().open();
    await rested(id);
    expect(
      [client, closesChild, closesRoot].map((each) => each.ofKind("agent_message", childId).length),
    ).toEqual([1, 0, 0]);
    expect(await events(childId, "turn_completed")).toHaveLength(1);
  });

  test("a child's resume checks its root is open, then policy, then the mode", async () => {
    const seen = [];
    const policy = ({ operation, root, actor, meta }) => (
      actor.parentId && seen.push([operation, root.id, actor.id]),
      !meta.deny
    );
    const { client, id, childId, connect } = await withGrandchild("profile", { policy });
    await expect((await connect()).resume(childId, WRITE)).rejects.toEqual(NOT_FOUND);
    expect(seen).toEqual([]);
    await expect(client.resume(childId, { _meta: { deny: true, ...WRITE._meta } })).rejects.toEqual(
      NOT_FOUND,
    );
    expect(seen).toEqual([["resume", id, childId]]);
    await expect(client.resume(childId, WRITE)).rejects.toEqual(READ_ONLY);
  });

  test("a child cannot be changed: read-only if it is open, not found if not", async () => {
    const { client, childId, grandchildId } = await withGrandchild("profile", { models: ["a"] });
    await client.resume(childId);
    for (const [sessionId, error] of [
      [childId, READ_ONLY],
      [grandchildId, NOT_FOUND],
    ]) {
      const requests = [
        client.prompt(sessionId, "hi"),
        client.claim(sessionId),
        client.setModel(sessionId, "a"),
        client.request("session/delete", { sessionId }),
      ];
      for (const request of requests) await expect(request).rejects.toEqual(error);
    }
  });
});

describe("for a plain client", () => {
  const firstMention = (client, id) =>
    client.frames.find((frame) => JSON.stringify(frame).includes(id)).params.update;

  test("each descendant is announced, then pushed, live and in a replay", async () => {
    const { client, id, childId, grandchildId, join } = await withGrandchild("plain");
    for (const each of [client, await join(id, { replayFrom: START }, "plain")]) {
      for (const sessionId of [childId, grandchildId])
        expect(firstMention(each, sessionId)).toEqual({
          sessionUpdate: "subagent_update",
          sessionId,
          title: "helper",
        });
      expect(each.ofKind("agent_message", grandchildId)).toMatchObject([
        { content: [text("Heard hi")] },
      ]);
    }
  });

  test("each state of a child is mirrored on its parent", async () => {
    const { open, rested } = await serve();
    const { client, id } = await open("plain");
    await client.prompt(id, "spawn finish");
    const [sessionId] = await rested(id);
    expect(client.ofKind("subagent_update", id).slice(1)).toEqual([
      { sessionUpdate: "subagent_update", sessionId, state: { state: "running" } },
      {
        sessionUpdate: "subagent_update",
        sessionId,
        state: { state: "idle", stopReason: "_tantra_finished" },
        ...tantra({ finished: true }),
      },
    ]);
  });

  test("a replay completes each session before the response, and mirrors only the last states", async () => {
    const { id, childId, grandchildId, join } = await withGrandchild("plain");
    const late = await join(id, { replayFrom: START }, "plain");
    for (const sessionId of [id, childId, grandchildId])
      expect(late.ofKind("replay_complete", sessionId)).toHaveLength(1);
    expect(late.outline.slice(late.outline.lastIndexOf("replay_complete") + 1)).toEqual([
      "state_update",
      "result",
      "session_info_update",
      "state_update",
      "subagent_update",
      "state_update",
      "subagent_update",
      "state_update",
    ]);
    expect(mirror(late)).toEqual([
      [id, childId, "idle"],
      [childId, grandchildId, "idle"],
    ]);
  });

  test("without a replay, a running child is pushed from the snapshot on", async () => {
    const { open, join, gate } = await serve();
    const { client, id } = await open();
    await client.turn(id, "spawn hold");
    await gate().reached;
    const late = await join(id, {}, "plain");
    gate().open();
    await late.update({ content: [text("Heard hold")] });
    expect(late.ofKind("session_message")).toEqual([]);
  });

  test("a child cannot be resumed: read-only if it is pushed here, not found if not", async () => {
    const { client, childId, connect } = await withGrandchild("plain");
    await expect(client.resume(childId)).rejects.toEqual(READ_ONLY);
    await expect(client.prompt(childId, "hi")).rejects.toEqual(READ_ONLY);
    await expect((await connect("plain")).resume(childId)).rejects.toEqual(notFound(childId));
  });
});
