import {
  OUT_OF_STEPS,
  type AvailableCommand,
  type SessionUpdate,
  type ToolLocation,
} from "#protocol";
import type { JournalEvent } from "../../runtime/index.js";

/** An event's update as today's ACP v2 has it, where that is not what the profile has. */
export function forPlainClient(update: SessionUpdate, event: JournalEvent): SessionUpdate {
  if (update.sessionUpdate === "available_commands_update")
    return { ...update, availableCommands: invocable(update.availableCommands) };
  if (update.sessionUpdate !== "tool_call_update") return update;
  return {
    ...update,
    status: wasCancelled(event) ? "cancelled" : update.status,
    locations: update.locations?.map(withValidLine),
  };
}

/**
 * A call whose outcome is unknown may well have completed, so it stays `failed`. So does one past the
 * limit of steps, as on the Python server.
 */
function wasCancelled(event: JournalEvent): boolean {
  return (
    event.type === "tool_call_completed" &&
    ["stopped", "expired", "not_run"].includes(event.outcome) &&
    event.result !== OUT_OF_STEPS
  );
}

/** Lines count from 1, and agents on ACP v1 also send 0. */
function withValidLine(location: ToolLocation): ToolLocation {
  return location.line === 0 ? { ...location, line: undefined } : location;
}

/** A command's name ends at the first space, and is listed once. */
function invocable(commands: AvailableCommand[]): AvailableCommand[] {
  const named = commands.filter(({ name }) => !/\s/.test(name));
  return [...new Map(named.map((command) => [command.name, command])).values()];
}
