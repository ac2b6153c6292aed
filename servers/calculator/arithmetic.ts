/** Whole numbers stay exact for as long as the operations on them are. */
export type Value = bigint | number;

const MAX_DIGITS = 5000;
const TOO_LARGE = `The result is too large: the limit is ${MAX_DIGITS} digits for whole numbers, and 1e308 for others.`;

const WHOLE_LIMIT = 10n ** BigInt(MAX_DIGITS);

const magnitude = (value: Value) => (value < 0 ? -value : value);

/** Refuses what is not a usable number, at the step that made it. */
export function checked(value: Value): Value {
  if (Number.isNaN(value)) throw new Error("The result is not a real number.");
  if (typeof value === "bigint" ? magnitude(value) >= WHOLE_LIMIT : !Number.isFinite(value)) throw new Error(TOO_LARGE);
  return value;
}

const real = (value: Value) => Number(checked(Number(value)));

function operator(exact: (a: bigint, b: bigint) => bigint | undefined, inexact: (a: number, b: number) => number) {
  return (a: Value, b: Value): Value => {
    const whole = typeof a === "bigint" && typeof b === "bigint" ? exact(a, b) : undefined;
    return checked(whole ?? inexact(real(a), real(b)));
  };
}

function divisor<Kind extends Value>(value: Kind): Kind {
  if (Number(value) === 0) throw new Error("Division by zero.");
  return value;
}

function wholePower(base: bigint, exponent: bigint): bigint | undefined {
  if (exponent < 0n) return undefined;
  // Every factor of 2 or more adds over a quarter of a digit, so this refuses before the work is done.
  const growth = base * base > 1n ? Math.max(0.25, String(magnitude(base)).length - 1) : 0;
  if (growth * Number(exponent) > MAX_DIGITS) throw new Error(TOO_LARGE);
  return base ** exponent;
}

export const OPERATORS = {
  "+": operator(
    (a, b) => a + b,
    (a, b) => a + b,
  ),
  "-": operator(
    (a, b) => a - b,
    (a, b) => a - b,
  ),
  "*": operator(
    (a, b) => a * b,
    (a, b) => a * b,
  ),
  "/": operator(
    (a, b) => (a % divisor(b) === 0n ? a / b : undefined),
    (a, b) => a / divisor(b),
  ),
  "%": operator(
    (a, b) => a % divisor(b),
    (a, b) => a % divisor(b),
  ),
  "^": operator(wholePower, (a, b) => a ** b),
};

export function factorial(value: Value): Value {
  if (!Number.isInteger(Number(value)) || value < 0) throw new Error("A factorial needs a whole number from 0 up.");
  let product: Value = 1n;
  for (let factor = 2n; factor <= value; factor++) product = OPERATORS["*"](product, factor);
  return product;
}

/** Rounds halves away from zero, and in decimal, so that 1.005 gives 1.01. */
function round(given: Value, digits: number): Value {
  if (typeof given === "bigint" && digits >= 0) return given;
  const value = real(given);
  const shift = (number: number, places: number) => {
    const [mantissa, exponent] = number.toExponential().split("e");
    return Number(`${mantissa}e${Number(exponent) + places}`);
  };
  return Math.sign(value) * shift(Math.round(shift(Math.abs(value), digits)), -digits);
}

interface MathFunction {
  /** The least and the most arguments that it takes. */
  arity: [number, number];
  apply(first: Value, ...rest: Value[]): Value;
}

const isLess = (a: Value, b: Value) => a < b;
const ofOne = (apply: (x: number) => number): MathFunction => ({ arity: [1, 1], apply: (x) => apply(real(x)) });
const toWhole = (apply: (x: number) => number): MathFunction => ({
  arity: [1, 1],
  apply: (x) => (typeof x === "bigint" ? x : apply(x)),
});
const ofMany = (combine: (a: Value, b: Value) => Value): MathFunction => ({
  arity: [1, Infinity],
  apply: (...values) => values.reduce(combine),
});

const FROM_MATH = ["sqrt", "cbrt", "exp", "log2", "log10"] as const;
const TO_WHOLE = ["floor", "ceil", "trunc"] as const;
const TRIGONOMETRY = ["sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh"] as const;

export const FUNCTIONS = new Map<string, MathFunction>([
  ...[...FROM_MATH, ...TRIGONOMETRY].map((name) => [name, ofOne(Math[name])] as const),
  ...TO_WHOLE.map((name) => [name, toWhole(Math[name])] as const),
  ["ln", ofOne(Math.log)],
  ["log", { arity: [2, 2], apply: (x, base) => Math.log(real(x)) / Math.log(real(base)) }],
  ["atan2", { arity: [2, 2], apply: (y, x) => Math.atan2(real(y), real(x)) }],
  ["pow", { arity: [2, 2], apply: OPERATORS["^"] }],
  ["abs", { arity: [1, 1], apply: magnitude }],
  ["round", { arity: [1, 2], apply: (x, digits = 0) => round(x, real(digits)) }],
  ["min", ofMany((a, b) => (isLess(b, a) ? b : a))],
  ["max", ofMany((a, b) => (isLess(a, b) ? b : a))],
  ["sum", ofMany(OPERATORS["+"])],
]);

/** Fifteen digits are all that a double is sure of: 0.1 + 0.2 is shown as 0.3. */
export function format(value: Value): string {
  if (typeof value === "bigint" || Number.isSafeInteger(value)) return String(value);
  const shown = Number(value.toPrecision(15));
  return Math.abs(shown) < 1e15 ? String(shown) : shown.toExponential();
}
