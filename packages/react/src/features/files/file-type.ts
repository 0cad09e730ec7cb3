/** A browser's word for a file's type comes from the system's settings, and is often wrong or missing. */
import { lookup } from "mrmime";
import { encodingObjection, isAccepted, isTextType, textIn, UNKNOWN_TYPE } from "#protocol";
import type { FileInfo, FileLimits } from "#protocol";

/** Some of these have only the bytes of text, and are not meant to be read as that. */
const NEVER_TEXT = ["image/*", "application/pdf"];

interface Verdict {
  mimeType: string;
  /** Why the agent could not read it as the text that it is. */
  objection?: string;
}

/** The type to send a file as. Without `read`, only its name is looked at. */
export async function inspect(
  file: FileInfo,
  { accepts, readsText }: FileLimits,
  read?: () => Promise<Uint8Array>,
): Promise<Verdict> {
  const accepted = typesOf(file).find((type) => isAccepted(accepts, type));
  const mimeType = accepted ?? file.mimeType;
  if (!read) return { mimeType };
  if (accepted && isTextType(accepted))
    return { mimeType, objection: readsText ? encodingObjection(file, await read()) : undefined };

  // No table has every kind of source code, and `.ts` is a video in each, so the bytes decide.
  const wantsText = (!accepted || readsText) && isAccepted(accepts, "text/plain");
  const isText = wantsText && !isAccepted(NEVER_TEXT, mimeType) && textIn(await read());
  return { mimeType: isText ? "text/plain" : mimeType };
}

/** The likelier first. Windows says that a CSV is an Excel workbook, wherever Excel is installed. */
function typesOf({ name, mimeType: stated }: FileInfo): string[] {
  const named = name.includes(".") ? lookup(name) : undefined;
  if (!named) return [stated];
  const trustName = stated === UNKNOWN_TYPE || (isTextType(named) && !isTextType(stated));
  return trustName ? [named, stated] : [stated, named];
}
