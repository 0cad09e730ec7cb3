import { render, screen } from "@testing-library/react";
import userEvent from "@testing-library/user-event";
import { Markdown } from "tantra-acp/ui";
import { describe, expect, test } from "vitest";

const components = {
  Formula: ({ tex, display }) => <var>{display ? `⟦${tex}⟧` : `⟨${tex}⟩`}</var>,
  CodeBlock: ({ code }) => <pre>{code}</pre>,
};

/** The elements that carry meaning, with no attributes and no boxes. */
function html(text, streaming = false) {
  const { container, unmount } = render(<Markdown {...{ text, streaming, components }} />);
  const markup = container.innerHTML;
  unmount();
  return markup
    .replace(/<(\w+) (?:"[^"]*"|[^>"])*>/g, "<$1>")
    .replace(/<\/?(?:div|span|bdi|var|tbody|thead)>/g, "")
    .replace(/^<p>((?:(?!<p>).)*)<\/p>$/s, "$1");
}

describe("text shows as its writer meant it", () => {
  test.each([
    "takes 1~5 s or 6~9 s",
    "~5 ms, or ~/a and ~/b~",
    "약 3~5일, 10~20명",
    "$5 and $6",
    "$5-$6, or $1,000.00/$2",
    "US$5 or 5$, and 6$/7$",
    "from $5 up to 9$",
    "$HOME/$USER:$PATH and ${a}${b}",
    "$$ is the shell's own id",
    "$$$ or $$$$",
    "5 $ for one and 9 $ for two",
    "2*3*4 and a*b*c",
    "x**2 + y**2",
    "src/**/*.ts and lib/**/*.js",
    "__init__.py calls __repr__()",
    "if __name__ is __main__, see __tests__/a.ts",
    "handlers[kind](event) and grid[0][1]()",
    "snake_case_name",
    "the pattern [^a-z] and a[^1]",
    "**never closed, `nor this, [nor this",
  ])("%s stays as it is", (text) => {
    expect(html(text)).toBe(text);
  });

  test.each([
    ["~~old 1~5~~", "<del>old 1~5</del>"],
    ["**注意：**这是", "<strong>注意：</strong>这是"],
    ["これは**「重要」**です", "これは<strong>「重要」</strong>です"],
    ["**굵게(bold)**가", "<strong>굵게(bold)</strong>가"],
    ["用**`npm`**安装~~旧的。~~好", "用<strong><code>npm</code></strong>安装<del>旧的。</del>好"],
    [
      "**Note:**text (**a**) **b**s",
      "<strong>Note:</strong>text (<strong>a</strong>) <strong>b</strong>s",
    ],
    ["见https://a.test/x。后面", "见<a>https://a.test/x</a>。后面"],
    ["见https://a.test获取", "见<a>https://a.test</a>获取"],
    ["https://a.test/wiki/東京", "<a>https://a.test/wiki/東京</a>"],
    ["\\(x^2\\), $$y$$, $a_1*b_2*c$", "⟨x^2⟩, ⟨y⟩, ⟨a_1*b_2*c⟩"],
    ["*see $a^*$ here*", "<em>see ⟨a^*⟩ here</em>"],
    ["设$x$为 $2n$", "设⟨x⟩为 ⟨2n⟩"],
    ["`$x$` \\$y\\$ \\[1\\]", "<code>$x$</code> $y$ [1]"],
    ["$$y$$", "⟦y⟧"],
    ["so $ x^2 + \\pi $ is", "so ⟨x^2 + \\pi⟩ is"],
    ["$$x = 1\n+ 2$$", "⟦x = 1\n+ 2⟧"],
    ["- So: $$\n  a\n  $$", "<ul><li>So: ⟦a⟧</li></ul>"],
    ["a[^1.2]\n\n[^1.2]: b", "<p>a<sup><a>1.2</a></sup></p><a>1.2</a><p>b</p>"],
    ["> [!tip]\n> Do", "<blockquote><p><strong>Tip </strong>Do</p></blockquote>"],
    [
      "<details><summary>A</summary>\n<details><summary>B</summary>b</details>\n\na</details>",
      "<details><summary>A</summary><details><summary>B</summary><p>b</p></details><p>a</p></details>",
    ],
    ["\\[ a = b \\]", "⟦ a = b ⟧"],
    ["So:\n$$\na\n- b\n=\nc\n$$\nDone", "<p>So:</p>⟦a\n- b\n=\nc⟧<p>Done</p>"],
    ["So: $$\na\n$$\n\nDone", "<p>So: </p>⟦a⟧<p>Done</p>"],
    ["1. So\n   \\[\n   a\n   \\]", "<ol><li>So⟦a⟧</li></ol>"],
    ["\\begin{align}a\\\\b\\end{align}", "⟦\\begin{align}a\\\\b\\end{align}⟧"],
    ["```math\na\n```", "⟦a⟧"],
    ["$$\n\nNever **closed**", "<p>$$</p><p>Never <strong>closed</strong></p>"],
    ["H<sub>2</sub>O, x<sup>2</sup>, <kbd>K</kbd>", "H<sub>2</sub>O, x<sup>2</sup>, <kbd>K</kbd>"],
    ["Vec<T> <sub id=x>a</sub>", "Vec&lt;T&gt; &lt;sub id=x&gt;a&lt;/sub&gt;"],
    [
      "<details>\n<summary>More</summary>\n\n*a*\n\n</details>",
      "<details><summary>More</summary><p><em>a</em></p></details>",
    ],
    ["> [!WARNING]\n> Hot", "<blockquote><p><strong>Warning </strong>Hot</p></blockquote>"],
    ["[the file](src/app.ts#L10)", "the file (src/app.ts#L10)"],
    ["[order](/orders/7) [`a.ts`](a.ts)", "order (/orders/7) <code>a.ts</code>"],
    ["![plot](sandbox:/a.png)", "[Image: plot] (sandbox:/a.png)"],
  ])("%j", (text, expected) => {
    expect(html(text)).toBe(expected);
  });

  test.each([
    ["| x<br>y | z<br/> |", "<td>x<br>y</td><td>z<br></td>"],
    ["| `a|b` | $|x|$ |", "<td><code>a|b</code></td><td>⟨|x|⟩</td>"],
    ["| a \\| b | |", "<td>a | b</td><td></td>"],
    ["| 1 | 2 | 3 |", "<td>1</td><td>2 | 3</td>"],
    ["| $5 | $6 |", "<td>$5</td><td>$6</td>"],
  ])("the row %s", (row, cells) => {
    expect(html(`| a | b |\n|-|-|\n${row}`)).toContain(`<tr>${cells}</tr>`);
  });

  test("a footnote stays, and leads to its mark and back", async () => {
    render(<Markdown text={"Read it[^2].\n[^2]: NOTES.md\n\n    And *more*."} />);
    expect(screen.getByRole("note").textContent).toBe("2NOTES.mdAnd more.");
    const mark = screen.getByRole("link", { name: "Footnote 2" });
    await userEvent.click(mark);
    expect(screen.getByRole("note").contains(document.activeElement)).toBe(true);
    await userEvent.keyboard("{Enter}");
    expect(document.activeElement).toBe(mark);
    expect(location.hash).toBe("");
  });

  test("a task list has checkboxes", () => {
    render(<Markdown text={"- [x] done\n- [ ] open"} />);
    expect(screen.getAllByRole("checkbox").map((box) => box.checked)).toEqual([true, false]);
  });

  test.each([
    ["שלום עולם", "p", "rtl"],
    ["React היא ספרייה", "p", "rtl"],
    ["`npm install --save x` ثم ابدأ", "p", "rtl"],
    ["The word שלום means peace", "p", "ltr"],
    ["# مرحبا", "h2", "rtl"],
    ["> سلام دنیا", "blockquote", "rtl"],
    ["- אחת\n- TypeScript", "li:last-child", "rtl"],
    ["- אחת שתיים שלוש ארבע\n- This one is English", "li:last-child", "ltr"],
    ["| שם | גיל |\n|-|-|\n| Dan | 3 |", "table", "rtl"],
    ["- קוד:\n  ```\n  // שלום\n  ```", "pre", "ltr"],
  ])("in %j, %s runs %s", (text, selector, direction) => {
    const { container } = render(<Markdown text={text} />);
    expect(container.querySelector(selector).closest("[dir]").dir).toBe(direction);
  });

  test("a table has no more cells than its text", () => {
    const text = `${"|a".repeat(500)}\n${"|-".repeat(500)}\n${"a\n".repeat(1000)}`;
    const { container } = render(<Markdown text={text} />);
    expect(container.querySelectorAll("tr")).toHaveLength(1001);
    expect(container.querySelectorAll("*").length).toBeLessThan(text.length);
  });
});

describe("while a text streams", () => {
  test.each([
    ["**bo", "<strong>bo</strong>"],
    ["a **b *c", "a <strong>b <em>c</em></strong>"],
    ["a **b*", "a <strong>b</strong>"],
    ["a `b *c", "a <code>b *c</code>"],
    ["Read [the guide](https://example.com/gu", "Read the guide"],
    ["See https://example.com/gu", "See https://example.com/gu"],
    ["See **https://example.", "See <strong>https://example.</strong>"],
    ["See https://example.com now", "See <a>https://example.com</a> now"],
    ["As shown[1](https://exa", "As shown"],
    ["As shown[here](https://example.com/gu", "As shownhere"],
    ["As shown[[1]](https://exa", "As shown"],
    ["See [1", "See "],
    ["See [1] and", "See [1] and"],
    ["使用React**组", "使用React<strong>组</strong>"],
    ["a *«b *¿c", "a <em>«b <em>¿c</em></em>"],
    ["a<br ", "a"],
    ["**$x$*", "<strong>⟨x⟩</strong>"],
    ["Edit __init__.py and", "Edit __init__.py and"],
    ["So $[0, 1", "So "],
    ["So\n\\begin{ali", "So"],
    ["```math\nx^", ""],
    ["a\n\n<details op", "a"],
    ["A ![chart](https://exa", "A "],
    ["So \\(x^", "So "],
    ["So $a_i", "So "],
    ["So $\\{a", "So "],
    ["So $max(a", "So "],
    ["So $10 \\times", "So "],
    ["a *`b", "a <em><code>b</code></em>"],
    ["a _(b", "a <em>(b</em>"],
    ["a _**b** c", "a <em><strong>b</strong> c</em>"],
    ["a _\nb", "a _<br>b"],
    ['a\n\n[1]: https://a.test "Tit', "a"],
    ["It costs $5 and", "It costs $5 and"],
    ["Set $HOME to", "Set $HOME to"],
    ["2 * 3, 2*3, a_b, *.ts, list[0", "2 * 3, 2*3, a_b, *.ts, list[0"],
    ["**not closed\n\n", "**not closed"],
    ["Title\n-", "Title"],
    ["Hi \ud83d", "Hi "],
    ["42", "42"],
  ])("%j shows as %j", (text, expected) => {
    expect(html(text, true)).toBe(expected);
  });

  const REPLY = [
    "# A **title**",
    "Some **bold**, *italic*, _also_, ***both***, ~~gone~~ and `code` &amp; more[^1]. **注意：**这是",
    "Read [the **guide**](https://example.test/a_(b)) or <https://example.test/c>, H<sub>2</sub>O.",
    "Math \\(a^2\\), $b_1$ and $$c$$ too:\n$$\n\\frac{a}{b}\n$$",
    "\\[\nx = 1\n\\]",
    "- one\n  - *two*\n- [x] three\n- [ ] four",
    "1. first\n2. second",
    "> [!NOTE]\n> Quoted **words**",
    "| Name | Time |\n| :-- | --: |\n| **a**<br>b | `1` |\n| c | d |",
    "```ts\nlet a\n```",
    "---",
    "<details>\n<summary>More</summary>\n\nInside\n\n</details>",
    "[^1]: The note",
  ].join("\n\n");

  test("no mark ever shows, no text is taken back, and the end is the text at once", () => {
    const show = (text, streaming) => <Markdown {...{ text, streaming, components }} />;
    const { container, rerender } = render(show("", true));
    let before = "";
    for (let end = 1; end <= REPLY.length; end++) {
      const text = REPLY.slice(0, end);
      rerender(show(text, true));
      const shown = container.textContent.replace(/⟨.*?⟩|⟦.*?⟧|\s/gs, "");
      expect(shown, text).not.toMatch(/[*_~`[\]()$\\|#<>^!-]|&\w+;/);
      expect(shown.slice(0, before.length), text).toBe(before);
      for (const { href } of container.querySelectorAll("a[target]")) {
        expect(href).toMatch(/\/a_\(b\)$|\/c$/);
      }
      before = shown;
    }
    rerender(show(REPLY, false));
    expect(container.innerHTML).toBe(render(show(REPLY, false)).container.innerHTML);
  });

  test.each([
    ["Some words here", " and more"],
    ["Some **words here", " and** more"],
    ["- Some words here\n", "\n- makes the list loose"],
    ["```\nSome words here", " and\nmore"],
    ["| a |\n|-|\n| Some words here", " and |\n| more |"],
  ])("a selection in %j stays", (start, more) => {
    const { container, rerender } = render(<Markdown text={start} streaming />);
    const texts = document.createTreeWalker(container, NodeFilter.SHOW_TEXT);
    while (!texts.nextNode().data.includes("words"));
    const at = texts.currentNode.data.indexOf("words");
    getSelection().setBaseAndExtent(texts.currentNode, at, texts.currentNode, at + 5);
    rerender(<Markdown text={start + more} streaming />);
    expect(getSelection().toString()).toBe("words");
  });
});
