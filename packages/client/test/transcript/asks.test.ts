import { addRequest, askOf, empty, pendingRequest, removeRequest, reset } from "tantra-acp/client";
import { describe, expect, test, vi } from "vitest";
import { meta } from "./updates.js";

const request = (method, askId, params) => ({
  method,
  sessionId: "s",
  params: { sessionId: "s", ...(askId && meta({ askId })), ...params },
  respond: vi.fn(),
  signal: new AbortController().signal,
});
const approval = (askId, kinds = { allow: "allow_once", deny: "reject_once" }) =>
  request("session/request_permission", askId, {
    title: "Run it?",
    description: "{}",
    options: Object.entries(kinds).map(([optionId, kind]) => ({ optionId, name: optionId, kind })),
  });
const question = (properties) =>
  request("elicitation/create", "q", {
    mode: "form",
    message: "Size?",
    requestedSchema: { type: "object", properties },
  });
const choice = () => question({ choice: { type: "string", enum: ["s", "m"] } });
const freeText = () => question({ text: { type: "string" } });

function answer(request, value) {
  askOf(request).respond(value);
  return request.respond.mock.lastCall[0];
}
const selected = (optionId) => ({ outcome: { outcome: "selected", optionId } });

describe("pending requests", () => {
  test.each([
    ["a", "b"],
    ["10", "2"],
    ["__proto__", "constructor"],
  ])("the oldest comes first, with the ids %s and %s", (first, second) => {
    const [older, newer] = [approval(first), approval(second)];
    const both = addRequest(addRequest(empty(), older), newer);
    expect(both.requests.s[first]).toBe(older);
    expect(pendingRequest(both, "s")).toBe(older);
    expect(pendingRequest(both, "constructor")).toBeUndefined();
    const one = removeRequest(both, "s", first);
    expect(pendingRequest(one, "s")).toBe(newer);
    expect(removeRequest(one, "s", second).requests).toEqual({});
  });

  test("a request that is issued again replaces the old one in its place", () => {
    const again = approval("a");
    expect(
      pendingRequest([approval("a"), approval("b"), again].reduce(addRequest, empty()), "s"),
    ).toBe(again);
  });

  test("a request without an ask id, a repeat and an unknown removal change nothing", () => {
    const pending = approval("a");
    const transcript = addRequest(empty(), pending);
    expect(addRequest(transcript, approval(undefined))).toBe(transcript);
    expect(addRequest(transcript, pending)).toBe(transcript);
    expect(removeRequest(transcript, "s", "toString")).toBe(transcript);
  });

  test("reset drops them", () => {
    expect(reset(addRequest(empty(), approval("a")), "s").requests).toEqual({});
  });
});

describe("askOf", () => {
  test("an approval takes a boolean", () => {
    expect(askOf(approval("a"))).toEqual({
      kind: "approval",
      askId: "a",
      title: "Run it?",
      body: "{}",
      options: ["allow", "deny"],
      editable: false,
      remember: false,
      expiresAt: null,
      msLeft: expect.any(Function),
      respond: expect.any(Function),
      declinable: false,
      decline: expect.any(Function),
    });
    expect(answer(approval("a"), true)).toEqual(selected("allow"));
    expect(answer(approval("a"), false)).toEqual(selected("deny"));
  });

  test("among an agent's own options a boolean means once, and an id means itself", () => {
    const own = approval("a", {
      ever: "allow_always",
      yes: "allow_once",
      never: "reject_always",
      no: "reject_once",
      stop: "reject_once",
    });
    expect(answer(own, true)).toEqual(selected("yes"));
    expect(answer(own, false)).toEqual(selected("no"));
    expect(answer(own, "stop")).toEqual(selected("stop"));
  });

  test("true never picks a lasting grant, whatever its id", () => {
    expect(() => answer(approval("a", { allow: "allow_always" }), true)).toThrow("does not answer");
  });

  test("denying works when no option rejects", () => {
    expect(answer(approval("a", { ever: "allow_always" }), false)).toEqual(selected("deny"));
  });

  test("a choice and free text take a string", () => {
    expect(askOf(choice())).toMatchObject({
      kind: "choice",
      title: "Size?",
      body: null,
      options: ["s", "m"],
    });
    expect(askOf(freeText())).toMatchObject({ kind: "free_text", askId: "q", options: [] });
    expect(answer(choice(), "m")).toEqual({ action: "accept", content: { choice: "m" } });
    expect(answer(freeText(), "")).toEqual({ action: "accept", content: { text: "" } });
  });

  test.each([
    ["an option that was not offered", approval("a"), "maybe"],
    ["a yes that could only mean always", approval("a", { ever: "allow_always" }), true],
    ["a choice outside the list", choice(), "xl"],
    ["a boolean for free text", freeText(), true],
  ])("%s throws and sends nothing", (_, request, value) => {
    expect(() => askOf(request).respond(value)).toThrow(
      expect.objectContaining({ code: "invalid_params" }),
    );
    expect(request.respond).not.toHaveBeenCalled();
  });
});
