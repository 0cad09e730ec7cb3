import { render, screen } from "@testing-library/react";
import userEvent from "@testing-library/user-event";
import { Markdown, UiProvider } from "tantra-acp/ui";
import { describe, expect, test, vi } from "vitest";

const show = (text) => render(<Markdown text={text} />).container;

describe("Markdown", () => {
  test("renders headings, emphasis, lists and tables", () => {
    const page = show(
      "# Title\n\n**bold** `a<b` &copy; &amp;lt;\n\n3. three\n4. four\n\n| a | b |\n|---|--:|\n| 1 | 2 |",
    );
    expect(screen.getByRole("heading").textContent).toBe("Title");
    expect(page.querySelector("strong").textContent).toBe("bold");
    expect(page.querySelector("p").textContent).toBe("bold a<b © &lt;");
    expect(screen.getByRole("list").start).toBe(3);
    expect(screen.getByRole("cell", { name: "2" }).dataset.align).toBe("right");
  });

  test("shows an unfinished fence as code, and copies exactly that code", async () => {
    const user = userEvent.setup();
    show("```ts\nconst a = '<b>' &amp; 1;\n  indented");
    await user.click(screen.getByRole("button", { name: "Copy" }));
    expect(await navigator.clipboard.readText()).toBe("const a = '<b>' &amp; 1;\n  indented");
    await screen.findByRole("button", { name: "Copied" });
  });

  test("says so when the browser refuses to copy", async () => {
    const user = userEvent.setup();
    vi.spyOn(navigator.clipboard, "writeText").mockRejectedValueOnce(new Error("Not allowed"));
    show("```\ncode\n```");
    await user.click(screen.getByRole("button", { name: "Copy" }));
    await screen.findByRole("button", { name: "Could not copy" });
  });

  test("falls back on plain text for nesting too deep to parse", () => {
    const text = `${">".repeat(20_000)} deep`;
    expect(show(text).textContent).toBe(text);
  });
});

describe("untrusted text", () => {
  test.each([
    "<script>alert(1)</script>",
    '<img src="x" onerror="alert(1)">',
    'before <b onclick="alert(1)">bold</b> after',
    "<style>body{display:none}</style>",
  ])("%s stays text", (html) => {
    const page = show(html);
    expect(page.textContent).toBe(html);
    expect(page.querySelector("script, img, b, style")).toBeNull();
  });

  test.each([
    "[x](javascript:alert(1))",
    "[x](JaVaScRiPt:alert(1))",
    "[x](java&Tab;script&colon;alert(1))",
    "[x](&#106;avascript:alert(1))",
    "<javascript:alert(1)>",
    "[x](data:text/html,hi)",
    "[x](file:///etc/hosts)",
    "[x](/logout)",
    "[x][r]\n\n[r]: vbscript:run",
    "![x](javascript:alert(1))",
  ])("%s is no link", (text) => {
    const page = show(text);
    expect(page.querySelector("[href], [src]")).toBeNull();
    expect(page.textContent).not.toBe("");
  });

  test("a web link opens apart from the page", () => {
    show("[docs](https://example.test/?a=1&amp;b=2)");
    expect(screen.getByRole("link", { name: "docs" })).toMatchObject({
      href: "https://example.test/?a=1&b=2",
      target: "_blank",
      rel: "noopener noreferrer",
    });
  });

  test("only the images that the app allows load, and the rest become links", () => {
    const text = "![ours](https://cdn.test/a.png) ![theirs](https://other.test/b.png)";
    const { container, rerender } = render(<Markdown text={text} />);
    expect(container.querySelector("img")).toBeNull();

    rerender(
      <UiProvider allowImage={(url) => url.host === "cdn.test"}>
        <Markdown text={text} />
      </UiProvider>,
    );
    expect(screen.getByRole("img").alt).toBe("ours");
    expect(screen.getByRole("link").textContent).toBe("[Image: theirs]");
  });
});
