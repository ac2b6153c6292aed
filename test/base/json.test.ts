import fc from "fast-check";
import { expect, test } from "vitest";
import { copyJson, ExactNumber, parseJson, parseJsonOrThrow, stringifyJson } from "../../host/base/json.ts";

const SEEDED = { seed: 14, numRuns: 300 };

test.each([
  "1234567890123456789",
  "-9007199254740993",
  "100000000000000000000000",
  "0.12345678901234567890123",
  "1234567890.123456789012",
  "1e400",
  "1E-400",
])("%s keeps its digits wherever it stands", (number) => {
  const text = `{"é☃":[${number},"${number}","\\",${number}"],"\\\\":${number}}`;
  expect(stringifyJson(parseJsonOrThrow(text))).toBe(text);
  expect(stringifyJson(copyJson(parseJsonOrThrow(text)))).toBe(text);
  expect(parseJson(` ${number}`)).toEqual(new ExactNumber(number));
});

test("a number that JavaScript can hold is a plain number, however it is spelled", () => {
  const text = "[9007199254740991,0.30000000000000004,1.2345678901234568e-05,1.5000000000000000000,1e300]";
  expect(parseJson(text)).toEqual(JSON.parse(text));
});

test("any other JSON is read and written as by the built-in functions", () => {
  const same = (text) => {
    expect(parseJson(text)).toEqual(JSON.parse(text));
    expect(stringifyJson(JSON.parse(text))).toBe(text);
  };
  fc.assert(fc.property(fc.json({ stringUnit: "binary" }), same), SEEDED);
});

test("any whole number comes back as it was written", () => {
  const whole = fc.bigInt({ min: -(10n ** 40n), max: 10n ** 40n });
  fc.assert(
    fc.property(whole, (number) => stringifyJson(parseJson(`{"id":${number}}`)) === `{"id":${number}}`),
    SEEDED,
  );
});

test("a long number keeps its digits among others that JavaScript wrote", () => {
  const doubles = fc.array(fc.double({ noNaN: true, noDefaultInfinity: true }));
  const long = fc.constantFrom("9007199254740993", "-0.12345678901234567890", "1e999", "1234567890123456.789e-3");
  const isKept = (before, number, after) => {
    const text = `[${[...before, number, ...after].join(",")}]`;
    return stringifyJson(parseJson(text)) === text;
  };
  fc.assert(fc.property(doubles, long, doubles, isKept), SEEDED);
});

test("an error names the position in the text as it was given", () => {
  expect(() => parseJsonOrThrow("[1234567890123456789 x]")).toThrow("position 21");
});
