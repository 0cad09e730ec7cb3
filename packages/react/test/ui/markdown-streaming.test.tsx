import { render, screen } from "@testing-library/react";
import fc from "fast-check";
import { Markdown } from "tantra-acp/ui";
import { describe, expect, test } from "vitest";
import { lex as lexWhole } from "../../src/ui/markdown/parse/dialect.js";
import { createStreamLexer } from "../../src/ui/markdown/parse/stream-lexer.js";

const TABLE_HEAD = "| a | b |\n|---|---|\n";
const DEFINITION = "[r]: https://example.test/r";

/** Lines that change the meaning of their neighbours. Each set aims at one kind of block. */
const LINES = {
  blocks: [
    ["", "  ", "text *a*", "more [r] text", "# head", "===", "---", "> quote", ">"],
    ["- item", "  - nested", "1. one", "2. two", "    indented", "  lazy", "- [x] task"],
    ["```", "```js", "~~~", "| a | b |", "|---|---|", "<div>", "<!--", "-->", "<pre>"],
    [DEFINITION, "[r]:", '"title"'],
  ],
  lists: [
    ["- a", "- c *d*", "-", "* x", "1. o", "10. t", "2) p", "  - n", " - s", "- [ ] t", "-\tt"],
    ["", "  more", "lazy", "    code", "- - -", "- ```", "  ```", "- <a href=x>", "- www.a.test"],
  ],
  paragraphs: [
    ["plain", "a *b", "c* d", "**e", "f**", "`g", "h`", "_m", "n_", "~~q", "r~~", "2 * 3", "s\\"],
    ["[i", "j](https://a.test)", "[k](", "https://b.test)", "[r]", "<a", "b='c'>", "<code>"],
    ["www.x.test", "t  ", "  u", "a | b", "-|-", "===", "<!--", "-->"],
  ],
  tables: [
    [TABLE_HEAD.trim(), "| 1 | 2 |", "3 | 4", "5", "| *x | y* |", "| <a> | www.a.test |", "|"],
    ["", "- l", "# h", "```", "    i", "---"],
  ],
  quotes: [
    ["> a", ">", ">c", "> - l", ">   - n", "> ```", "> # h", "> > n", "> ===", ">\tt", " > s"],
    ["lazy", "", `> ${DEFINITION}`, "> [r]"],
  ],
  extensions: [
    ["$$", "\\[", "\\]", "x = 1", "$$y$$", "so: $$", "a $b", "c$ d", "$$ \\pi", "\\(e", "f\\)"],
    ["", "words", "- l", "[^1]: n", "    more", "m[^1]", "<br>", "g<br>h", "> [!TIP]", "> q"],
    ["<details>", "<summary>s</summary>", "</details>", "\\begin{align}", "\\end{align}"],
  ],
  code: [["```", "````", "~~~", "```js", " ```", "``", "x", "  z", "\tt", "", "  "]],
};

/** Few distinct lines to a text, so that its blocks grow long. */
const textOf = (lines, maxLength) =>
  fc
    .subarray(lines.flat(), { minLength: 2, maxLength: 7 })
    .chain((few) => fc.array(fc.constantFrom(...few), { maxLength, size: "max" }));

function* prefixes(text, step) {
  for (let end = step; end < text.length + step; end += step) yield text.slice(0, end);
}

const lexAtOnce = (text) => lexWhole(text).filter((token) => token.type !== "space");

/** Tokens without their source, which is never rendered. */
const meaning = (blocks) =>
  JSON.stringify(blocks, function (key, value) {
    const isSource = key === "text" && ["paragraph", "blockquote"].includes(this.type);
    return key === "raw" || isSource ? undefined : value;
  });

function htmlAtOnce(text) {
  const { container, unmount } = render(<Markdown text={text} />);
  const html = container.innerHTML;
  unmount();
  return html;
}

const LONG_BLOCKS = {
  code: ["```ts\n", (at) => `const line = ${at};\n\n`],
  list: ["", (at) => `3. Item \`${at}\`\n`],
  "loose list": ["", (at) => `- Item *${at}*\n\n`],
  paragraph: ["", (at) => `Line ${at} is **bold**.\n`],
  quote: ["", (at) => `> Part ${at}\n>\n`],
  table: [TABLE_HEAD, (at) => `| ${at} | *row* |\n`],
};

function longBlock(name, length) {
  const [start, line] = LONG_BLOCKS[name];
  return start + Array.from({ length }, (_, at) => line(at)).join("");
}

describe("a streamed text equals the same text at once", () => {
  test.each(Object.keys(LINES))("in its tokens, at every step: %s", (kind) => {
    fc.assert(
      fc.property(
        textOf(LINES[kind], 16),
        fc.constantFrom("\n", "\r\n"),
        fc.integer({ min: 1, max: 7 }),
        (lines, lineEnd, step) => {
          // It cuts a block whenever it can, as if every block were long.
          const lex = createStreamLexer(0);
          for (const text of prefixes(lines.join(lineEnd), step)) {
            expect(meaning(lex(text))).toBe(meaning(lexAtOnce(text)));
          }
        },
      ),
      {
        seed: 1,
        numRuns: 200,
        examples: [
          [["[r]:", "", "[r]:", "  - nested"], "\n", 1],
          [[`> ${DEFINITION}`, "> ```", "> ```", "> [r]"], "\n", 3],
        ],
      },
    );
  });

  test.each(Object.keys(LONG_BLOCKS))("in the page, whatever follows a long %s", (name) => {
    const ending = textOf(Object.values(LINES).flat(), 6);
    fc.assert(
      fc.property(ending, fc.integer({ min: 150, max: 400 }), (lines, step) => {
        const block = longBlock(name, 50);
        const steps = [...prefixes(block, step)];
        for (const more of prefixes(lines.join("\n"), 9)) steps.push(block + more);
        const { container, rerender, unmount } = render(<Markdown text="" />);
        for (const text of steps) {
          rerender(<Markdown text={text} />);
          expect(container.innerHTML).toBe(htmlAtOnce(text));
        }
        unmount();
      }),
      { seed: 1, numRuns: 3 },
    );
  });
});

describe("a chunk", () => {
  test.each([
    ["sentences", (at) => `Step ${at} costs $5, with \`code\` and **bold**. `],
    ["plain words", (at) => `word${at} `],
    ["Chinese", (at) => `第${at}句话。`],
  ])("lexes only the end of one long line of %s again", (_name, part) => {
    const line = Array.from({ length: 4000 }, (_, at) => part(at))
      .join("")
      .slice(0, 25_000);
    for (const ending of ["", "\n===", " | b\n-|-"]) {
      const lex = createStreamLexer();
      const blocks = Array.from(prefixes(line, 450), (text) => lex(text)).at(-1);
      expect(blocks[0].raw.length).toBeLessThan(8500);
      expect(meaning(lex(line + ending))).toBe(meaning(lexAtOnce(line + ending)));
    }
  });

  test("lexes only the last blocks again", () => {
    const lex = createStreamLexer();
    const text = "## Part\n\nSome text.\n\n- a\n- b\n\n```\ncode\n```\n\n".repeat(100);
    const before = lex(`${text}Last`);
    const fresh = lex(`${text}Last words`).filter((block, index) => block !== before[index]);
    expect(fresh.map((block) => block.type)).toEqual(["code", "paragraph"]);
  });

  test.each(Object.keys(LONG_BLOCKS))("lexes only the end of a long %s again", (name) => {
    const text = longBlock(name, 500);
    const lex = createStreamLexer();
    const blocks = Array.from(prefixes(text, 100), (start) => lex(start)).at(-1);
    expect(blocks[0].raw.length).toBeLessThan(700);
    expect(meaning(blocks)).toBe(meaning(lexAtOnce(text)));
  });

  test.each(Object.keys(LONG_BLOCKS))("leaves every line of a long %s in the page", (name) => {
    const text = longBlock(name, 170);
    const { container, rerender } = render(<Markdown text="" />);
    for (const start of prefixes(text, 300)) rerender(<Markdown text={start} />);
    expect(container.textContent.match(/\d+/g).map(Number)).toEqual([...Array(170).keys()]);
  });

  test("keeps the elements of earlier blocks, and a correction replaces them", () => {
    const text = "Paragraph.\n\n".repeat(150);
    const { container, rerender } = render(<Markdown text="Para" />);
    const first = container.querySelector("p");
    rerender(<Markdown text={text} />);
    rerender(<Markdown text={`${text}[late]\n\nx\n\n`} />);
    rerender(<Markdown text={`${text}[late]\n\nx\n\n[late]: https://example.test`} />);
    expect(container.querySelector("p")).toBe(first);
    expect(screen.getByRole("link").textContent).toBe("late");

    const corrected = `Corrected.\n\n${text}`;
    rerender(<Markdown text={corrected} />);
    expect(container.innerHTML).toBe(htmlAtOnce(corrected));
  });
});
