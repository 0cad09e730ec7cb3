import { act, render, screen } from "@testing-library/react";
import { Lexer } from "marked";
import { Markdown } from "tantra-acp/ui";
import { afterEach, describe, expect, test, vi } from "vitest";
import { lex } from "../../src/ui/markdown/parse/dialect.js";
import { createPacedLexer } from "../../src/ui/markdown/parse/paced-lexer.js";

afterEach(() => {
  vi.restoreAllMocks();
  vi.useRealTimers();
});

const show = (text) => render(<Markdown text={text} />).container;
const lengthsGiven = (spy) => spy.mock.calls.map(([source]) => source.length);
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

describe("a text of very many marks", () => {
  test.each([" ", "*", "_a", "[", "<", "<!--", "\\[", "!", "**\n", "~~\n", "a *"])(
    "%j is searched a few hundred marks at a time, and a few times over",
    (mark) => {
      const inline = vi.spyOn(Lexer.prototype, "inlineTokens");
      const text = `a ${mark.repeat(3000)} b* c_ ~~d~~ )]>`;
      lex(text, {}, true);
      expect(Math.max(...lengthsGiven(inline))).toBeLessThan(500 * mark.length);
      expect(sum(lengthsGiven(inline))).toBeLessThan(20 * text.length);
    },
  );

  test("keeps every span and every word, wherever a window ends", () => {
    const parts = Array.from({ length: 400 }, (_, at) => `a_${at} **b *${at}*** \`[${at}]\` `);
    const page = show(parts.join(""));
    expect(page.textContent).toBe(parts.join("").replace(/[*`]/g, ""));
    expect(page.querySelectorAll("strong > em, code")).toHaveLength(800);
  });

  test("keeps a long span that has few marks inside", () => {
    const data = "QUJD+/".repeat(5000);
    const page = show(`${"*a* ".repeat(300)}\`${data}\` ${"*a* ".repeat(300)}`);
    expect(page.querySelector("code").textContent).toBe(data);
  });
});

test.each(["> ", "- ", "1. > ", "[^1]: "])(
  "a block that nests too deep by %j shows as written, and its neighbours as usual",
  (mark) => {
    const deep = `${mark.repeat(2000)}x`;
    const page = show(`# Before\n\n${deep}\n\n# After`);
    expect(page.querySelector(".acp-plain").textContent).toBe(deep);
    expect(screen.getAllByRole("heading")).toHaveLength(2);
  },
);

test("a list of 16 levels is a list", () => {
  expect(show(`${"- ".repeat(16)}x`).querySelectorAll("li")).toHaveLength(16);
});

describe("a long block that cannot be cut", () => {
  const BLOCK = `<details><summary>Log</summary>\n\n\`\`\`\n${"A line of the log\n".repeat(3000)}`;
  const words = (count) => Array.from({ length: count }, (_, at) => `w${at} `).join("");

  test("costs a chunk no more than its allowance", () => {
    const blocks = vi.spyOn(Lexer.prototype, "blockTokens");
    const paced = createPacedLexer();
    for (let count = 0; count < 200; count++) paced(BLOCK + words(count), true, false);
    const whole = blocks.mock.calls.filter(([source]) => source.startsWith("<details>"));
    expect(sum(whole.map(([source]) => source.length)) / 200).toBeLessThan(15_000);
  });

  test.each([
    ["pauses", () => act(() => vi.runAllTimers())],
    ["ends", (rerender) => rerender(<Markdown text={BLOCK + words(7)} />)],
  ])("shows all of its text when the stream %s", (_name, next) => {
    vi.useFakeTimers();
    const { container, rerender } = render(<Markdown text={BLOCK} streaming />);
    for (let count = 1; count <= 7; count++) {
      rerender(<Markdown text={BLOCK + words(count)} streaming />);
    }
    expect(container.textContent.slice(-40)).not.toContain("w6");
    next(rerender);
    expect(container.textContent.slice(-40)).toContain(words(7).trim());
  });
});

test("common entities show at once, and a rare one as written until its table has loaded", async () => {
  const page = show(
    "&lt; &mdash; &#169; &#x1F600; &amp;gt;\n\n&Aring; &#150; &nope; [a](//a.test/&Aring;)",
  );
  expect(page.textContent).toBe("< — © 😀 &gt;&Aring; &#150; &nope; a");
  await screen.findByText("Å – &nope;", {}, { timeout: 20_000 });
  expect(screen.getByRole("link").href).toBe("https://a.test/%C3%85");
});
