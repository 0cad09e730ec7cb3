import type { LoggedEvent } from "../../journal/events.js";
import type { DescribedCall } from "./types.js";

/** Folds the events of one call. Nothing, if they lack its request. */
export async function describeCall(
  events: AsyncIterable<LoggedEvent>,
): Promise<DescribedCall | undefined> {
  let call: DescribedCall | undefined;
  for await (const { event } of events) {
    if (event.type === "tool_call_requested")
      call = { name: event.name, title: event.title, input: event.args };
    else if (event.type === "tool_call_revised" && call) {
      const { title = call.title, args: input = call.input } = event;
      call = { ...call, title, input };
    }
  }
  return call;
}
