import { fileOf, isTextBlock } from "#protocol";
import type { LoggedEvent } from "../../runtime/index.js";
import type { EventRedactor } from "./event-redactor.js";

/** What the transcript will show of the input in an event: its text, or else a file's name. */
export async function shownText(redactor: EventRedactor, started: LoggedEvent): Promise<string> {
  const seen = await redactor.see(started);
  const blocks = seen?.input?.from === "user" ? seen.input.content : [];
  const text = blocks.filter(isTextBlock).map((block) => block.text);
  return text.join(" ").trim() || (blocks.map(fileOf).find(Boolean)?.name ?? "");
}
