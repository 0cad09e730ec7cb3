import { render, screen, waitFor } from "@testing-library/react";
import userEvent from "@testing-library/user-event";
import { createPatch } from "diff";
import { ToolCard } from "tantra-acp/ui";
import { describe, expect, test } from "vitest";

function card(fields) {
  const entry = {
    kind: "tool",
    id: "t",
    name: "run",
    status: "completed",
    progress: [],
    ...fields,
  };
  return <ToolCard sessionId="s" entry={entry} turnEnded={false} />;
}
const running = (progress) => card({ toolKind: "execute", status: "in_progress", progress });

describe("terminal output", () => {
  test.each([
    ["wait\n\x1b[1A\x1b[2Kdone\nab\b\bcd", "done\ncd"],
    ["10%\r50%\r100%\r\nok", "100%\nok"],
    ["Downloading\rDone\x1b[K", "Done"],
    ["a: 1\nb: 1\n\x1b[2F\x1b[Ja: 2\nb: 2\n", "a: 2\nb: 2"],
    ["old\nscreen\x1b[2J\x1b[3J\x1b[Hnew", "new"],
    ["old\x1bcnew", "new"],
    ["\x1b7wait\x1b8done\x1b[7Gx", "done  x"],
    ["\x1b]0;title\x07\x1b]8;;https://a.test\x1b\\link\x1b]8;;\x1b\\", "link"],
    ["\x1b[?25l\x1b(Bbell\x07\0\ttab\x1b[?25h", "bell\ttab"],
    ["N\bNA\bA _\bx", "NA x"],
    ["🚀 go\rab", "ab go"],
  ])("%j shows as %j, whole or a character at a time", (output, expected) => {
    const whole = render(card({ rawOutput: output })).container;
    expect(whole.querySelector("pre").textContent).toBe(expected);
    const { container, rerender } = render(running([]));
    for (let end = 1; end <= output.length; end++)
      rerender(running(output.slice(0, end).split("")));
    expect(container.querySelector("pre").textContent).toBe(expected);
  });

  test("has its colours, from the theme", () => {
    const { container } = render(
      card({ rawOutput: "\x1b[1;31mfail\x1b[22m ed\x1b[0m ok \x1b[8mshown" }),
    );
    const styled = [...container.querySelectorAll("pre span")];
    expect(
      styled.map((span) => [span.textContent, span.style.color, span.style.fontWeight]),
    ).toEqual([
      ["fail", "var(--acp-danger)", "600"],
      [" ed", "var(--acp-danger)", ""],
    ]);
  });

  test("may be one line in a great many colours", () => {
    const { container } = render(card({ rawOutput: "\x1b[31ma\x1b[0mb".repeat(20_000) }));
    expect(container.querySelector("pre").textContent).toBe(`${"ab".repeat(99)}a…`);
  });

  test("cannot be made huge by moving the cursor", async () => {
    const { container } = render(card({ rawOutput: "a\x1b[999999999B\x1b[999999999Cb" }));
    await userEvent.click(screen.getByRole("button", { name: "Show all" }));
    expect(container.querySelector("pre").textContent).toBe(`a\n${" ".repeat(200)}b`);
  });

  test("reads only the new pieces, and shows every line when opened", async () => {
    const lines = Array.from({ length: 400 }, (_, at) => `${at}\n`);
    const { container, rerender } = render(running(lines.slice(0, 300)));
    await userEvent.click(screen.getByRole("button", { name: "… +295 lines" }));
    const read = new Set();
    const get = (target, key) => (read.add(key), target[key]);
    rerender(running(new Proxy(lines, { get })));
    expect(read.has("298")).toBe(false);
    expect(container.querySelector("pre").textContent).toBe(lines.join("").trimEnd());
  });
});

describe("a diff", () => {
  function show(before, after, path = "/a.txt") {
    const patch = { format: "git_patch", text: createPatch(path, before, after) };
    const content = [{ type: "diff", changes: [{ operation: "modify", path }], patch }];
    return render(card({ content })).container;
  }
  const texts = (page, selector) =>
    [...page.querySelectorAll(selector)].map((one) => one.textContent);

  test.each([
    ["a", "a ", ["-a", "+a·"]],
    ["a", "b", ["-a", "+b"]],
    ["", "new", ["+new"]],
    ["a \n", "b\n", ["-a·", "+b"]],
    ["\tif (a)\n", "  if (a)\n", ["-→if (a)", "+··if (a)"]],
    ["a\n", "a\r\n", ["-a", "+a␍"]],
    ["a\r\nb\r\n", "a\r\nc\r\n", [" a", "-b", "+c"]],
    ["a b\n", "a\u00a0b\n", ["-a·b", "+a\\u{a0}b"]],
    ["a\n", "\ufeffa\n", ["-a", "+\\u{feff}a"]],
    ["é\n", "e\u0301\n", ["-\\u{e9}", "+e\\u{301}"]],
    ["admin\n", "\u0430dmin\n", ["-admin", "+\\u{430}dmin"]],
    ["", "ok\u202eno\n", ["+ok\\u{202e}no"]],
    ["да\n", "нет می\u200cشود\n", ["-да", "+нет می\u200cشود"]],
    ["a\n", "a", ["-a", "+a", "\\ No newline at end of file"]],
    ["a\nz", "b\nz", ["-a", "+b", " z"]],
  ])("from %j to %j shows what changed, and no more", (before, after, lines) => {
    expect(texts(show(before, after), ".acp-diff-line")).toEqual(lines);
  });

  test("is coloured by its file's language, with the changed part marked", async () => {
    const page = show("const a = 1;\n", "const a = 22;\n", "/src/a.ts");
    await waitFor(() => expect(texts(page, "[data-syntax=keyword]")).toEqual(["const", "const"]));
    expect(texts(page, "mark")).toEqual(["1", "22"]);
  });
});
