import fc from "fast-check";
import { expect, test } from "vitest";
import { format } from "../../servers/calculator/arithmetic.ts";
import { evaluate } from "../../servers/calculator/evaluate.ts";
import { calculator } from "../../servers/calculator/index.ts";
import { connect } from "./connect.ts";

test.each([
  ["2 + 3 * 4", "14"],
  ["10 - 4 - 3", "3"],
  ["-2^2", "-4"],
  ["2**3**2", "512"],
  ["2^-1", "0.5"],
  ["7 / 2 + 7 % 2", "4.5"],
  ["0.1 + 0.2", "0.3"],
  ["2^64 + 1", "18446744073709551617"],
  ["floor(2^64 + 1) - round(2^64)", "1"],
  ["7%4 + 7 % -4", "6"],
  ["25! / 24!", "25"],
  ["1.5e3 × 2 ÷ 3", "1000"],
  ["1.234567890123456789e20", "1.23456789012346e+20"],
  ["round(1.005, 2) + round(-2.5)", "-1.99"],
  ["max(1, 2.5, -3) + min(4, 5) + abs(-1) + sum(1, 2)", "10.5"],
  ["SQRT(16) + ln(e) + log(8, 2) + cos(π)", "7"],
])("%s is %s", (expression, answer) => {
  expect(format(evaluate(expression))).toBe(answer);
});

test.each([
  ["1 / 0", "Division by zero"],
  ["1.5 % 0", "Division by zero"],
  ["sqrt(-1)", "not a real number"],
  ["9^9^9", "too large"],
  ["99999999!", "too large"],
  ["200 * 15% + 3", "15% is 0.15"],
  ["80 * 5% - 1", "15% is 0.15"],
  ["2.5!", "whole number"],
  ["(1 + 2", 'Expected ")", but found the end'],
  ["1,000 + 1", '"," at position 2'],
  ["log(100)", "ln(x) or log10(x)"],
  ["constructor(1)", 'Unknown name "constructor"'],
  ["process.exit()", 'Unknown name "process"'],
  ["", "Expected a number"],
])("%s is refused: %s", (expression, reason) => {
  expect(() => evaluate(expression)).toThrow(reason);
});

test("a very deep or very long expression is refused", () => {
  expect(() => evaluate("(".repeat(5000))).toThrow("nested");
  expect(() => evaluate("1+".repeat(6000))).toThrow("10000 characters");
});

test("sums and products of whole numbers agree with BigInt", () => {
  const terms = fc.array(fc.array(fc.bigInt({ min: -(10n ** 20n), max: 10n ** 20n }), { minLength: 1 }), {
    minLength: 1,
  });
  const agrees = fc.property(terms, (sum) => {
    const expected = sum.map((factors) => factors.reduce((a, b) => a * b)).reduce((a, b) => a - b);
    expect(evaluate(sum.map((factors) => factors.join(" * ")).join(" - "))).toBe(expected);
  });
  fc.assert(agrees, { seed: 1 });
});

test("any run of tokens gives a finite number or one of our own errors", () => {
  const token = fc.constantFrom(..."0 7 99 .5 1e9 + - * / % ^ ! ( ) , pi sqrt( round( max( $".split(" "));
  const isHandled = fc.property(fc.array(token, { maxLength: 9 }), (tokens) => {
    try {
      return /^-?\d/.test(format(evaluate(tokens.join(""))));
    } catch (error) {
      return error.constructor === Error;
    }
  });
  fc.assert(isHandled, { seed: 1, numRuns: 3000 });
});

test("a mistake is an error result", async () => {
  const { ok, fails } = await connect(calculator);
  expect(await ok("calculate", { expression: "6 * 7" })).toBe("42");
  expect(await fails("calculate", { expression: "6 *" })).toContain("Expected a number");
  expect(await fails("calculate", { expression: "1", precision: 2 })).toContain("precision");
});
