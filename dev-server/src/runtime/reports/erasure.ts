/**
 * What an erasure does to the events that `onEvent` has not heard yet. They still come, so that an
 * audit trail and a bill have no gap, but they say only who did what, and when.
 */
import type { AskRequest } from "../../journal/events.js";
import type { EventQueue } from "../../journal/event-queue.js";
import { nextTask } from "../../support/timing.js";
import type { RuntimeEvent } from "./types.js";

/** Each may hold a large input and a large result. */
const EVENTS_PER_READ = 20;

const EMPTY_REQUESTS: { [Kind in AskRequest["kind"]]: AskRequest & { kind: Kind } } = {
  approval: { kind: "approval", title: "" },
  choice: { kind: "choice", title: "", options: [] },
  free_text: { kind: "free_text", prompt: "" },
  form: { kind: "form", title: "", schema: { type: "object", properties: {} } },
  link: { kind: "link", title: "", url: "" },
};

export async function eraseWaitingEvents(
  queue: EventQueue,
  isErased: (event: RuntimeEvent) => boolean,
): Promise<void> {
  for (let after: string | undefined = ""; after !== undefined;) {
    const page = (await queue.list(after, EVENTS_PER_READ)) as RuntimeEvent[];
    const emptied = page.filter(isErased).flatMap((event) => withoutWords(event) ?? []);
    if (emptied.length > 0) await queue.replace(emptied);
    after = page[EVENTS_PER_READ - 1]?.id;
    // A local store never waits, and sockets must not.
    await nextTask();
  }
}

/** Nothing, if it has none. It keeps its shape, since a handler that threw at it would get it for ever. */
function withoutWords(event: RuntimeEvent): RuntimeEvent | undefined {
  if (event.type === "turn_ended" || event.type === "session_deleted" || event.erased)
    return undefined;
  const call = event.call && { name: event.call.name, input: {} };
  if (event.type === "call_ended") return { ...event, call: call!, result: {}, erased: true };
  const request = EMPTY_REQUESTS[event.request.kind];
  if (event.type === "ask_raised") return { ...event, call, request, erased: true };
  const { response: given } = event;
  const response =
    given?.kind === "approval" ? { kind: given.kind, allow: given.allow } : undefined;
  return { ...event, call, request, response, erased: true };
}
