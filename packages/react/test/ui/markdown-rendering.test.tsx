import { render, screen, waitFor } from "@testing-library/react";
import { CodeBlock, Markdown, UiProvider } from "tantra-acp/ui";
import { describe, expect, test, vi } from "vitest";

async function showWhen(selector, text) {
  const view = render(<Markdown text={text} />);
  await waitFor(() => expect(view.container.querySelector(selector)).not.toBeNull(), {
    timeout: 20_000,
  });
  return view;
}
const coloured = (page, syntax) =>
  [...page.querySelectorAll(`[data-syntax=${syntax}]`)].map((span) => span.textContent);

describe("code", () => {
  test.each([
    ["ts", "const a = '<b>'", "const"],
    ["Python", "def f(): pass", "def"],
    ["bash title=x", "if true; then ls; fi", "if"],
    ["src/main.rs", "fn main() {}", "fn"],
  ])("in %s is coloured, and stays the same text", async (language, code, keyword) => {
    const { container } = await showWhen("[data-syntax]", `\`\`\`${language}\n${code}\n\`\`\``);
    expect(coloured(container, "keyword")[0]).toBe(keyword);
    expect(container.querySelector("pre").textContent).toBe(code);
  });

  test("keeps its colours through a long comment, streamed or not", async () => {
    const text = `\`\`\`js\n${"let a = 1;\n".repeat(40)}/*\n${"const in a comment\n".repeat(90)}*/\nreturn a`;
    const { container } = await showWhen("[data-syntax]", text);
    expect(new Set(coloured(container, "keyword"))).toEqual(new Set(["let", "return"]));
    const streamed = render(<Markdown text="" />);
    for (let end = 0; end < text.length + 37; end += 37) {
      streamed.rerender(<Markdown text={text.slice(0, end)} />);
    }
    expect(streamed.container.innerHTML).toBe(container.innerHTML);
  });
});

describe("math", () => {
  test("becomes MathML", async () => {
    const { container } = await showWhen("math", "\\(x^2\\)\n\n$$\\frac{a}{b}$$");
    expect(container.querySelector("msup").textContent).toBe("x2");
    expect(container.querySelector("math[display=block] mfrac").textContent).toBe("ab");
  });

  test.each([
    "\\frac{a",
    "\\href{javascript:alert(1)}{x}",
    "\\includegraphics{https://example.test/a.png}",
    "\\style{position:fixed}{x}",
    "\\def\\a{xx}\\a\\a",
  ])("%s shows as its source", async (tex) => {
    const { container } = await showWhen("math", `\\(x\\) \\(${tex}\\)`);
    expect(container.querySelector("code").textContent).toBe(tex);
  });

  test("makes no link, id or HTML", async () => {
    const tex = "\\begin{align}a\\label{root}\\ref{root}\\text{<img src=x>}\\end{align}";
    const { container } = await showWhen("math", tex);
    expect(container.querySelector("[id], [href], img")).toBeNull();
  });
});

describe("components", () => {
  test("replace elements, and see only what the guards let through", () => {
    const components = {
      a: ({ href, children }) => <button name={href}>{children}</button>,
      img: ({ src }) => <output>{src}</output>,
      table: ({ children }) => <table aria-label="Ours">{children}</table>,
      CodeBlock: (props) =>
        props.language === "chart" ? <figure>{props.code}</figure> : <CodeBlock {...props} />,
    };
    const text = [
      "[web](https://a.test/) [bad](javascript:alert(1)) ![](https://cdn.test/a) ![](https://b.test/)",
      "| a |\n|-|",
      "```chart\n1 2\n```",
      "```\nplain\n```",
    ].join("\n\n");
    const { container } = render(
      <UiProvider markdownComponents={components} allowImage={(url) => url.host === "cdn.test"}>
        <Markdown text={text} />
      </UiProvider>,
    );
    const links = [...container.querySelectorAll("button[name]")].map(({ name }) => name);
    expect(links).toEqual(["https://a.test/", "https://b.test/"]);
    expect(screen.getByRole("status").textContent).toBe("https://cdn.test/a");
    expect(screen.getByRole("figure").textContent).toBe("1 2");
    screen.getByRole("table", { name: "Ours" });
    screen.getByRole("button", { name: "Copy" });
  });

  test("do not render again for a chunk further down, even from a new object", () => {
    const h2 = vi.fn(({ children }) => <h2>{children}</h2>);
    const show = (more) => (
      <Markdown text={`# Title\n\nOne\n\nTwo\n\n${more}`} components={{ h2 }} streaming />
    );
    const { rerender } = render(show("a"));
    rerender(show("a b"));
    rerender(show("a b c"));
    expect(h2).toHaveBeenCalledTimes(1);
  });

  test("learn whether a code block is still open", () => {
    const components = { CodeBlock: ({ streaming }) => <p>{String(streaming)}</p> };
    const { container } = render(
      <Markdown text={"```\na\n```\n\n```\nb"} components={components} streaming />,
    );
    expect(container.textContent).toBe("falsetrue");
  });
});

test("the app says where a path leads, and is not asked about scripts or other sites", () => {
  const resolveLink = vi.fn((address) => (address.startsWith("/") ? address : undefined));
  render(
    <UiProvider resolveLink={resolveLink}>
      <Markdown text="[order](/orders/7) [file](a.ts) [bad](javascript:x) [far](//b.test/x) [odd](/\\\\c.test)" />
    </UiProvider>,
  );
  const links = screen.getAllByRole("link").map((link) => [link.getAttribute("href"), link.target]);
  expect(links).toEqual([
    ["/orders/7", ""],
    ["https://b.test/x", "_blank"],
    ["https://c.test/", "_blank"],
  ]);
  expect(resolveLink.mock.calls.flat()).toEqual(["/orders/7", "a.ts"]);
});

test("what the app makes of an address is checked like an address that the agent wrote", () => {
  render(
    <UiProvider resolveLink={(address) => address.replace(/^app:/, "")}>
      <Markdown text="[a](app:JavaScript:x) [b](app:data:text/html,x) [c](app://b.test/x) [d](app:vscode://file/a.ts)" />
    </UiProvider>,
  );
  const links = screen.getAllByRole("link").map((link) => [link.getAttribute("href"), link.rel]);
  expect(links).toEqual([
    ["https://b.test/x", "noopener noreferrer"],
    ["vscode://file/a.ts", ""],
  ]);
});
