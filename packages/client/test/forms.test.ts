import fc from "fast-check";
import { checkForm, readNumber } from "tantra-acp/client";
import { describe, expect, test } from "vitest";

const rulesBroken = (field, value) =>
  checkForm({ type: "object", properties: { value: field } }, { value }).problems.map(
    ({ rule }) => rule,
  );
const matches = (pattern, text) => rulesBroken({ type: "string", pattern }, text).length === 0;

describe("a pattern", () => {
  test("agrees with RegExp", () => {
    const { pattern } = fc.letrec((tie) => ({
      pattern: fc.oneof(
        { maxDepth: 4 },
        fc.constantFrom(..."a b . 😀 [ab] [^a\\]] \\d \\p{L} \\u0061 \\( ^ $ \\b".split(" "), ""),
        fc
          .tuple(tie("pattern"), fc.constantFrom("", "", "|"), tie("pattern"))
          .map((all) => all.join("")),
        fc
          .tuple(
            fc.constantFrom("(", "(?:"),
            tie("pattern"),
            fc.constantFrom("", "*", "+?", "?", "{2}", "{0,2}", "{2,}"),
          )
          .map(([open, inner, times]) => `${open}${String(inner)})${times}`),
        fc
          .tuple(fc.constantFrom("(?=", "(?!", "(?<=", "(?<!"), tie("pattern"))
          .map(([open, inner]) => `${open}${String(inner)})`),
      ),
    }));
    const texts = fc.string({ unit: fc.constantFrom("a", "b", "1", "(", "😀"), maxLength: 6 });
    fc.assert(
      fc.property(pattern, texts, (source, text) => {
        // Anchored, because V8 also tries an unanchored one between the halves of a pair.
        for (const each of [`^(?:${source})$`, `^.*(?:${source})`])
          expect(matches(each, text), each).toBe(new RegExp(each, "u").test(text));
      }),
      { seed: 5, numRuns: 2000 },
    );
  });

  test.each([
    ["^[0-9]{5}$", "12345", "abc"],
    ["[0-9]{5}", "D-12345", "1234"],
    ["^(?=.*\\d)(?<word>\\w{4,})$", "abc1", "abcd"],
    ["^\\d+\\-\\d+$", "1-2", "1+2"],
    ["^[^<>]*$", "x".repeat(100_000), "<"],
  ])("%s takes one text and refuses another", (pattern, good, bad) => {
    expect([matches(pattern, good), matches(pattern, bad)]).toEqual([true, false]);
  });

  test.each([
    "^(a+)+$",
    "^(a|a)*$",
    "^(((a*)*)*)*b",
    "^(?=(a*)*b)",
    "(){999999999}b",
    "(?=.*(?=.*(?=.*b)))",
  ])("%s, on which RegExp would hang, refuses a text that does not match", (pattern) =>
    expect(matches(pattern, `${"a".repeat(5000)}!`)).toBe(false),
  );

  test("that RegExp would hang on still takes a text that matches", () => {
    expect(matches("^(a+)+b$|^a*!$", `${"a".repeat(200)}!`)).toBe(true);
  });

  test.each(["(", "(a)\\1", "(?P<name>a)"])(
    "%s cannot be checked, and is left to the agent",
    (pattern) => {
      expect(matches(pattern, "x")).toBe(true);
    },
  );
});

test.each([
  ...["a@example,com", "a,b@example.com", "a@b@c", "a..b@c.de", "a@-b.de", "<a@b.de>", "a@b."].map(
    (text) => [text, ["format"]],
  ),
  ...["a.b+c@example.co.uk", "o'neil@example.com", "jörg@müller.de"].map((text) => [text, []]),
])("the email address %s breaks %j", (text, rules) => {
  expect(rulesBroken({ type: "string", format: "email" }, text)).toEqual(rules);
});

test("an exclusive bound is not itself allowed", () => {
  const field = { type: "number", exclusiveMinimum: 0, exclusiveMaximum: 1 };
  expect([0, 0.5, 1].flatMap((value) => rulesBroken(field, value))).toEqual([
    "exclusiveMinimum",
    "exclusiveMaximum",
  ]);
});

test.each([
  ["1.000", ".", 1],
  ["1.000", ",", "ambiguous"],
  ["1.000.000", ",", "ambiguous"],
  ["1.000", null, "ambiguous"],
  ["1.000,50", ",", "invalid"],
  ["1,000", ".", "invalid"],
  ["0.125", ",", 0.125],
  ["1.5", ",", 1.5],
  ["-1,50", ",", -1.5],
  ["0x10", ".", "invalid"],
  ["", ".", "invalid"],
  ["9007199254740992", ".", 2 ** 53],
  ["2512292042121000001", ".", "inexact"],
  ["1e400", ".", "inexact"],
  ["1e-400", ".", "inexact"],
])("%j with the decimal mark %j is read as %j", (typed, mark, read) => {
  expect(readNumber(typed, mark)).toBe(read);
});
