import fc from "fast-check";
import { expect, test } from "vitest";
import { inexactNumberIn, keepNumbers } from "#protocol";

test.each([
  "2512292042121000001",
  "-9007199254740993",
  "0.12345678901234567891",
  "1e400",
  "1e-400",
])("%s is kept as a string", (literal) => {
  const json = `{"note":"a \\" 2512292042121000003","ids":[1.50,${literal}]}`;
  expect(inexactNumberIn(json)).toBe(literal);
  expect(JSON.parse(keepNumbers(json))).toEqual({
    note: 'a " 2512292042121000003',
    ids: [1.5, literal],
  });
});

test("another notation of a number that fits is left alone", () => {
  const json = "[1000000000000000000000, 6.02E+23, 1.0000000000000000, -0.0000000000000000, 1e308]";
  expect(keepNumbers(json)).toBe(json);
});

test("JSON that JavaScript wrote is left alone", () => {
  const isUnchanged = (json) => keepNumbers(json) === json && inexactNumberIn(json) === undefined;
  fc.assert(fc.property(fc.json(), isUnchanged), { seed: 1, numRuns: 500 });
});
