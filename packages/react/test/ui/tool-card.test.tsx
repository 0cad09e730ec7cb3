import { render, screen } from "@testing-library/react";
import userEvent from "@testing-library/user-event";
import { ToolCard } from "tantra-acp/ui";
import { describe, expect, test } from "vitest";

function show(fields, turnEnded = false) {
  const entry = {
    kind: "tool",
    id: "t",
    name: "run",
    status: "completed",
    progress: [],
    ...fields,
  };
  return render(<ToolCard sessionId="s" entry={entry} turnEnded={turnEnded} />).container;
}

const previews = (fields) =>
  [...show(fields).querySelectorAll("pre")].map((pre) => pre.textContent);
const text = (value) => ({ type: "text", text: value });
const content = (...blocks) => blocks.map((block) => ({ type: "content", content: block }));
const terminal = [{ type: "terminal", terminalId: "1" }];
const image = { type: "image", mimeType: "image/png", data: "iVBORw0KGgo=" };

describe("the result preview", () => {
  test.each([
    ["a text block", { content: content(text("a\nb")) }, "a\nb"],
    [
      "fenced text, repeated raw",
      { content: content(text("```console\na\n```")), rawOutput: "a" },
      "a",
    ],
    ["command output", { rawOutput: { formatted_output: "a\r\nb\r\n", exit_code: 0 } }, "a\nb"],
    ["a silent failure", { rawOutput: { formatted_output: "", exit_code: 2 } }, "exit code 2"],
    ["an exit code alone", { status: "failed", rawOutput: { exit_code: 1 } }, "exit code 1"],
    ["a terminal block", { content: terminal, rawOutput: "from raw" }, "from raw"],
    [
      "streamed output, repeated raw",
      {
        toolKind: "execute",
        progress: ["he", "llo\n"],
        rawOutput: { formatted_output: "hello\n" },
      },
      "hello",
    ],
    ["coloured output", { rawOutput: "\u001b[32mok\u001b[0m" }, "ok"],
    [
      "an MCP result",
      { rawOutput: { result: { content: [text("found")] }, error: null } },
      "found",
    ],
    ["an MCP error", { rawOutput: { result: null, error: { message: "no file" } } }, "no file"],
    ["an MCP image", { rawOutput: { result: { content: [image] } } }, "[image: image/png]"],
    [
      "an image",
      { content: content(image), rawOutput: { result: image.data } },
      "[image: image/png]",
    ],
    [
      "audio",
      { content: content({ ...image, type: "audio", mimeType: "audio/wav" }) },
      "[audio: audio/wav]",
    ],
    [
      "a resource",
      { content: content({ type: "resource", resource: { uri: "file:///a.pdf", blob: "AAAA" } }) },
      "[resource: file:///a.pdf]",
    ],
    ["anything else", { rawOutput: { rows: [1, 2], ok: true } }, '{"rows":[1,2],"ok":true}'],
    ["base64 in anything else", { rawOutput: { png: "QUJD".repeat(99) } }, '{"png":"[base64]"}'],
    ["a falsy value", { rawOutput: 0 }, "0"],
    [
      "output that happens to be JSON",
      { rawOutput: '{\n  "error": "x"\n}' },
      '{\n  "error": "x"\n}',
    ],
    [
      "a failure after some output",
      { toolKind: "execute", status: "failed", progress: ["half"], rawOutput: "turn ended" },
      "half\nturn ended",
    ],
  ])("reads %s", (_name, fields, expected) => {
    expect(previews(fields)).toEqual([expected]);
  });

  test("is five lines of 200 characters, and opens to the whole text", async () => {
    const lines = ["x".repeat(300), "2", "3", "4", "5", "6", "7"];
    const pre = show({ rawOutput: lines.join("\n") }).querySelector("pre");
    expect(pre.textContent).toBe(`${"x".repeat(199)}…\n2\n3\n4\n5`);
    await userEvent.click(screen.getByRole("button", { name: "… +2 lines" }));
    expect(pre.textContent).toBe(lines.join("\n"));
  });

  test("follows the end of a command that still runs", () => {
    const progress = ["1\n2\n3\n", "4\n5\n6\n"];
    expect(previews({ toolKind: "execute", status: "in_progress", progress })).toEqual([
      "2\n3\n4\n5\n6",
    ]);
  });

  test("has another tool's progress above it, a line per piece", () => {
    expect(previews({ progress: ["build", "push"], rawOutput: "ok" })).toEqual([
      "build\npush",
      "ok",
    ]);
  });
});

describe("a diff", () => {
  const diff = (patch, changes = [{ operation: "modify", path: "/app/a.ts" }]) => ({
    content: [{ type: "diff", changes, patch: { format: "git_patch", text: patch } }],
  });
  const lines = (card) =>
    [...card.querySelectorAll(".acp-diff-line")].map(({ dataset, textContent }) =>
      [dataset.kind, dataset.number, textContent].join("|"),
    );

  test("has signed, numbered lines under the file's path", () => {
    const card = show(
      diff("--- a/app/a.ts\n+++ b/app/a.ts\n@@ -4,2 +4,2 @@\n same\n--- old\n+new\n"),
    );
    expect(card.textContent).toContain("/app/a.ts+1−1");
    expect(lines(card)).toEqual(["context|4| same", "removed|5|--- old", "added|5|+new"]);
  });

  test("is still shown when its line counts are wrong", () => {
    expect(lines(show(diff("@@ -1,9 +1,9 @@\n-old\n+new\n")))).toContain("added||+new");
  });

  test("names a change that has no lines", () => {
    const card = show(diff("", [{ operation: "move", oldPath: "/a", path: "/b" }]));
    expect(card.textContent).toContain("/a → /bmove");
  });
});

test("the input opens under the head", async () => {
  const card = show({ rawInput: { env: "prod" } });
  await userEvent.click(screen.getByText("env: prod"));
  await expect.poll(() => card.querySelector("pre")?.textContent).toBe('{\n  "env": "prod"\n}');
});

test.each([
  [{ command: "npm test" }, "npm test"],
  [{ command: "npm test", cwd: "/app" }, "command: npm test, cwd: /app"],
  [{ force: true }, "force: true"],
])("the head sums up %j as %s", (rawInput, summary) => {
  expect(show({ rawInput }).querySelector(".acp-tool-summary")?.textContent).toBe(summary);
});

test.each([
  ["pending", false, "Pending"],
  ["in_progress", false, "Running"],
  ["in_progress", true, "Stopped"],
  ["completed", true, "Completed"],
  ["failed", true, "Failed"],
])("a call that is %s, with its turn ended: %s, reads %s", (status, turnEnded, word) => {
  expect(show({ status }, turnEnded).textContent).toBe(`run${word}`);
});
