/** An ask can end while its answer is being written. The words are then kept, as a draft is. */
import { createContext, useContext } from "react";
import { useDraft, useSession, type PendingAsk } from "tantra-acp/react";
import { isRecord, parseJson } from "../shared/text.js";

/** Notes the words that have been entered for an ask. With none, it forgets them. */
type NoteAnswer = (askId: string, words: string) => void;
type Answer = [askId: string, words: string];

export const NoteAnswerContext = createContext<NoteAnswer>(() => {});

function answersIn(json: string): Answer[] {
  const answers = parseJson(json);
  return isRecord(answers) ? (Object.entries(answers) as Answer[]) : [];
}

export function useUnsentAnswers(sessionId: string | null | undefined): [Answer[], NoteAnswer] {
  const [json, setJson] = useDraft(`${sessionId}/answers`);
  const note: NoteAnswer = (askId, words) =>
    setJson((old) => {
      const all = [...new Map(answersIn(old)).set(askId, words)].filter(([, text]) => text.trim());
      return all.length > 0 ? JSON.stringify(Object.fromEntries(all)) : "";
    });
  return [answersIn(json), note];
}

/** An ask's draft. `wordsIn` gives what of it is worth keeping if the ask ends. */
export function useAnswerDraft(
  askId: string,
  wordsIn = (draft: string): string => draft,
): [draft: string, change: (next: (old: string) => string) => void] {
  const [draft, setDraft] = useDraft(askId);
  const note = useContext(NoteAnswerContext);
  const change = (next: (old: string) => string): void =>
    setDraft((old) => {
      const changed = next(old);
      note(askId, wordsIn(changed));
      return changed;
    });
  return [draft, change];
}

/** The same ask, whose words are no longer unsent once it is answered or declined. */
export function forgettingWords(ask: PendingAsk, note: NoteAnswer): PendingAsk {
  return {
    ...ask,
    respond(answer: never) {
      note(ask.askId, "");
      ask.respond(answer);
    },
    decline() {
      note(ask.askId, "");
      ask.decline();
    },
  } as PendingAsk;
}

/** The unsent answers whose asks are over. */
export function useLostAnswers(
  sessionId: string | undefined,
): [lost: Answer[], forget: (askId: string) => void] {
  const [answers, note] = useUnsentAnswers(sessionId);
  const asks = useSession(sessionId, (session) =>
    session.phase === "waiting" || session.phase === "replaying" ? undefined : session.asks,
  );
  const lost = answers.filter(([id]) => asks?.every(({ askId }) => askId !== id));
  return [lost, (askId) => note(askId, "")];
}
