import type { Links, Token } from "marked";
import { settledCount } from "./blocks.js";
import { lex } from "./dialect.js";
import { cutBlock, joinBlock } from "./long-blocks.js";
import { LONG_LINE } from "./long-lines.js";
import { rawText } from "./tokens.js";
import { withoutUnfinishedLines } from "./unfinished.js";

interface Progress {
  /** The text so far. */
  source: string;
  /** The blocks that no further text can change. */
  settled: Token[];
  /** The link definitions in those blocks. */
  links: Links;
  /** The start of the next block, if that is a long one, and the text that it came from. */
  aside?: { head: Token; lead: string; text: string };
  /** The text after all that. */
  tail: string;
  /** The length of the tail after the last try to cut it. */
  uncut: number;
}

const START: Progress = { source: "", settled: [], links: {}, tail: "", uncut: 0 };

/** A last `\r` stays, as its `\n` may come with the next chunk. */
const LINE_END = /\r\n|\r(?!$)/g;
/** A cut lexes the tail once more, so it waits for this many new characters. */
const CUT_EVERY = 400;

/**
 * Returns a function from a text to its blocks. While each text extends the one before, only the
 * unsettled tail is lexed again, and what has settled keeps its identity. `growing` says that more
 * text may come. `onLex` is told the length of each text that is lexed.
 */
export function createStreamLexer(
  cutEvery = CUT_EVERY,
  onLex?: (length: number) => void,
): (text: string, growing?: boolean) => Token[] {
  let progress = START;

  function advance(from: Progress, source: string, growing: boolean): Token[] {
    const { aside } = from;
    const tail = (from.tail + source.slice(from.source.length)).replace(LINE_END, "\n");
    onLex?.(tail.length);
    const tokens = lex((aside?.lead ?? "") + tail, from.links, growing);
    // A definition can turn text into a link in a block that had settled.
    const defines = count(tokens.links) > count(from.links);
    if (defines && from !== START) return advance(START, source, growing);
    if (aside) {
      const whole = joinBlock(aside.head, tokens[0]);
      if (!whole)
        return advance(
          { ...from, aside: undefined, tail: aside.text + from.tail },
          source,
          growing,
        );
      tokens[0] = whole;
    }

    const cut = settledCount(tokens);
    const rest = rawText(tokens.slice(cut));
    // Nothing settles on a definition that may itself still change.
    const settles = cut > 0 && tail.endsWith(rest) && !(defines && count(lex(rest).links) > 0);
    if (settles) {
      const settled = from.settled.concat(withoutSpace(tokens.slice(0, cut)));
      progress = { source, settled, links: tokens.links, tail: rest, uncut: 0 };
    } else {
      progress = { ...from, source, tail };
    }
    return from.settled.concat(withoutSpace(tokens));
  }

  return (received, growing = false) => {
    const text = growing ? withoutUnfinishedLines(received) : received;
    if (text.slice(0, progress.source.length) !== progress.source)
      return advance(START, text, growing);
    const due = progress.tail.length > progress.uncut + cutEvery;
    return advance(due ? setAside(progress) : progress, text, growing);
  };
}

/** Shortens the tail by the finished lines of its first block, or the finished parts of a long line. */
function setAside(progress: Progress): Progress {
  const { aside, tail, links } = progress;
  const oldLead = aside?.lead ?? "";
  const lastLine = tail.lastIndexOf("\n") + 1;
  const inLongLine = tail.length - lastLine > LONG_LINE;
  const finished = oldLead + (inLongLine ? tail : tail.slice(0, lastLine));
  const tokens = lex(finished, links);
  if (inLongLine && tokens[0]?.type !== "paragraph") return { ...progress, uncut: tail.length };
  // A definition inside the block would be lost with its line.
  const cut = tokens[0] && count(tokens.links) === count(links) && cutBlock(tokens[0]);
  // The raw text of a token is not always the text that it came from.
  const exact = cut && (inLongLine || cut.text.endsWith("\n")) && finished.startsWith(cut.text);
  const head = exact && (aside ? joinBlock(aside.head, cut.head) : cut.head);
  if (!head || cut.text.length <= oldLead.length) return { ...progress, uncut: tail.length };
  const text = cut.text.slice(oldLead.length);
  return {
    ...progress,
    aside: { head, lead: cut.lead, text: (aside?.text ?? "") + text },
    tail: tail.slice(text.length),
    uncut: tail.length - text.length,
  };
}

function withoutSpace(tokens: Token[]): Token[] {
  return tokens.filter((token) => token.type !== "space");
}

function count(links: Links): number {
  return Object.keys(links).length;
}
