import type { Turn } from "../agent.js";
import { storedFileIds } from "../attachments.js";
import type { Files } from "../files.js";
import type { TurnParts } from "./turn-parts.js";
import type { Worker } from "../workers/worker.js";

/** A turn's way to its session's files. Both wait out a store that is unavailable. */
export function fileMethods(
  { started: { session }, recorder, signal }: TurnParts,
  files: Files,
  worker: Worker,
): Pick<Turn, "readFile" | "saveFile"> {
  return {
    readFile: (block) => worker.persistently(() => files.read(session, block)),
    async saveFile(file) {
      signal.throwIfAborted();
      const link = await worker.persistently(() => files.write(session.id, file));
      await recorder.commit(async (draft) => draft.holdFiles(session.id, storedFileIds([link])));
      return link;
    },
  };
}
