import { useDraft } from "tantra-acp/react";
import { isRecord, parseJson } from "../shared/text.js";
import type { Entered } from "./field.js";

type Fields = ReadonlyMap<string, Entered>;

/** What has been entered in an ask's controls, by name. It is the ask's draft, and outlives a reload. */
export function useEntered(askId: string): [Fields, (change: (old: Fields) => Fields) => void] {
  const [draft, setDraft] = useDraft(askId);
  return [
    fieldsIn(draft),
    (change) => setDraft((old) => JSON.stringify(Object.fromEntries(change(fieldsIn(old))))),
  ];
}

function fieldsIn(draft: string): Fields {
  const fields = parseJson(draft);
  return new Map(isRecord(fields) ? (Object.entries(fields) as [string, Entered][]) : []);
}
