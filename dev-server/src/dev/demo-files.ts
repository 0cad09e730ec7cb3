import { fileOf, formatBytes, fromBase64, storedFileId } from "#protocol";
import type { ScriptTurn } from "../agents/scripted/script.js";

/** Five bars, 320 by 200 pixels. */
const CHART_PNG =
  "iVBORw0KGgoAAAANSUhEUgAAAUAAAADICAMAAACu2siZAAAACVBMVEX///9KR9GgoKrl1XGNAAABIUlEQVR42u3Q" +
  "wQkAIAwEwWj/RduBoBAwcfZ/j5sISZIkSZIkSZIktW0cRAsgQIAABRAgQIACCBAgQAEECBAgQIAAAQIECBAgQIAA" +
  "AQIECBDgf4C3EAABAgQIECBAgAABAgQIECBAgAABAgQIECBAgAABAgQIECBAgAABAgQIECBAgAABAgQIECBAgABz" +
  "DgEECBAgQIAAAQIECBAgQIAAAQIEWAiwyg4gQIAAAQIECBAgQIAAAQIECBDgk4DdIQACBAgQIECAAAECBAgQIECA" +
  "AAECBAgQIECAAAECBAgQIECAAAECBAgQIECAAAECBAgQIECAAAECBAgQIECAAAECBAgQIECAAAECBAgQIECAAAHW" +
  "B5zaBjAbUJIkSZIkSZKklBZEFl0FdVldkQAAAABJRU5ErkJggg==";

export async function sendFiles(t: ScriptTurn): Promise<void> {
  await t.say("Here are the orders of the last five months.");
  await t.attach({ name: "orders.png", mimeType: "image/png", data: fromBase64(CHART_PNG) });
  const data = "month,orders\nMay,60\nJune,90\nJuly,75\nAugust,130\nSeptember,160\n";
  await t.tool({
    name: "export",
    files: [{ name: "orders.csv", mimeType: "text/csv", data }],
    result: "5 rows",
  });
}

/** Reads each file, so that the size that it reports is that of what arrived. */
export async function acknowledgeFiles(t: ScriptTurn): Promise<void> {
  for (const block of t.content) {
    const file = fileOf(block);
    if (!file) continue;
    const isElsewhere = block.type === "resource_link" && storedFileId(block) === undefined;
    const size = isElsewhere ? "a link" : formatBytes((await t.readFile(block)).length);
    await t.say([`I received ${literal(file.name)} (${literal(file.mimeType)}, ${size}).\n\n`]);
  }
}

export function showContext(t: ScriptTurn): Promise<void> {
  const json = JSON.stringify({ context: t.context, metadata: t.session.clientMetadata }, null, 2);
  return t.say(["Your app sent this, which only I can see:\n\n", "```json\n", json, "\n```"]);
}

/** A name is not Markdown. */
function literal(text: string): string {
  return text.replaceAll(/[\\`*[\]<$~|]|\b_|_\b/g, String.raw`\$&`);
}
