import { cursorOf } from "../../../dev-server/test/acp/support/wire-client.js";

const UUID = /[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}/g;

const rankIn = (seen: Map<string, number>, key: string) =>
  seen.get(key) ?? seen.set(key, seen.size + 1).size;

/**
 * Frames as lines, without what two runs cannot share. Ids and sequence numbers become their order
 * of appearance, so equal ones stay equal; a cursor's index is kept as it is.
 */
export function normalise(frames): string[] {
  const ids = new Map();
  const seqs = new Map();
  return frames.map((frame) =>
    JSON.stringify(frame, (key, value) => {
      if (key === "updatedAt") return Number.isNaN(Date.parse(value)) ? value : "<time>";
      if (key === "nextCursor")
        return value.replace(/^(.{8})(.{4})(.{4})(.{4})(.{12})$/, "undashed $1-$2-$3-$4-$5");
      if (key === "info") return { ...value, version: "<release>" };
      if (key === "cursor" && typeof value === "string") {
        const [seq, index] = value.split(".");
        return `${rankIn(seqs, `${frame.params.sessionId} ${seq}`)}.${index}`;
      }
      if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
      return Object.fromEntries(Object.entries(value).toSorted(([a], [b]) => (a < b ? -1 : 1)));
    }).replaceAll(UUID, (id) => `#${rankIn(ids, id)}`),
  );
}

export const updateIn = (frame) => frame.params?.update ?? {};

export const isMirror = (frame) =>
  updateIn(frame).sessionUpdate === "subagent_update" &&
  "state" in updateIn(frame) &&
  !cursorOf(updateIn(frame));
