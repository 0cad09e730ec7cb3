import type { Token } from "marked";
import { useEffect, useMemo, useState } from "react";
import { createPacedLexer } from "./parse/paced-lexer.js";

/** Chunks that were skipped show once the stream has paused for this long. */
const PAUSE_MS = 200;

export function useBlocks(text: string, streaming: boolean): Token[] {
  const [lex] = useState(createPacedLexer);
  const [pausedAt, setPausedAt] = useState<string>();
  const paused = pausedAt === text;
  const lexed = useMemo(() => lex(text, streaming, paused), [lex, text, streaming, paused]);
  const behind = lexed.text !== text;
  useEffect(() => {
    if (!behind) return undefined;
    const timer = setTimeout(() => setPausedAt(text), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [behind, text]);
  return lexed.blocks;
}
