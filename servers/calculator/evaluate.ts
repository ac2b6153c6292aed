import { checked, FUNCTIONS, factorial, OPERATORS, type Value } from "./arithmetic.ts";

const MAX_LENGTH = 10_000;
const MAX_DEPTH = 200;

const TOKEN = /(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|[a-z]\w*|\*\*|\S/giu;
/** "200 * 15% + 3" would otherwise be read as the remainder of 3000 by 3. */
const PERCENTAGE = /%\s*([^\s\w(.π−-]|[−-]\s|$)|\d%\s+[−-]|%\s*of\b/;
const SPELLINGS: Record<string, string> = { "**": "^", "×": "*", "÷": "/", "−": "-", π: "pi" };
const CONSTANTS = new Map([
  ["pi", Math.PI],
  ["e", Math.E],
]);

/** Evaluates by recursive descent. From loosest to tightest: sums, products, signs, powers, factorials. */
export function evaluate(expression: string): Value {
  if (expression.length > MAX_LENGTH) throw new Error(`The expression is over ${MAX_LENGTH} characters. Split it up.`);
  if (PERCENTAGE.test(expression))
    throw new Error("% is the remainder. Write a percentage as a fraction: 15% is 0.15.");
  const tokens = Array.from(expression.matchAll(TOKEN), ({ 0: text, index }) => ({
    text: /^\w/.test(text) ? text.toLowerCase() : (SPELLINGS[text] ?? text),
    index,
  }));
  let position = 0;
  let depth = 0;

  function take<Text extends string>(...wanted: Text[]): Text | undefined {
    const found = wanted.find((text) => text === tokens[position]?.text);
    if (found) position++;
    return found;
  }

  function expected(what: string): Error {
    const token = tokens[position];
    const found = token ? `"${token.text}" at position ${token.index + 1}` : "the end";
    return new Error(`Expected ${what}, but found ${found}.`);
  }

  function chain(operand: () => Value, ...symbols: (keyof typeof OPERATORS)[]): Value {
    let value = operand();
    for (let symbol = take(...symbols); symbol; symbol = take(...symbols)) value = OPERATORS[symbol](value, operand());
    return value;
  }

  const sum = (): Value => chain(product, "+", "-");
  const product = (): Value => chain(signed, "*", "/", "%");

  function signed(): Value {
    if (++depth > MAX_DEPTH) throw new Error(`The expression is nested over ${MAX_DEPTH} deep. Split it up.`);
    const sign = take("+", "-");
    const value = sign ? signed() : power();
    depth--;
    return sign === "-" ? -value : value;
  }

  function power(): Value {
    const plain = atom();
    const base = take("!") ? factorial(plain) : plain;
    return take("^") ? OPERATORS["^"](base, signed()) : base;
  }

  function atom(): Value {
    if (take("(")) return closed(sum());
    const text = tokens[position]?.text ?? "";
    if (!/^(\.?\d|[a-z])/.test(text)) throw expected("a number");
    position++;
    if (/^[a-z]/.test(text)) return CONSTANTS.get(text) ?? call(text);
    return checked(/^\d+$/.test(text) ? BigInt(text) : Number(text));
  }

  function call(name: string): Value {
    const known = FUNCTIONS.get(name);
    if (!known) throw new Error(`Unknown name "${name}". Known: pi, e, ${[...FUNCTIONS.keys()].join(", ")}.`);
    if (!take("(")) throw expected(`"(" after ${name}`);
    const values: [Value, ...Value[]] = [sum()];
    while (take(",")) values.push(sum());
    const [least, most] = known.arity;
    if (closed(values).length < least || values.length > most) {
      const hint = name === "log" ? " Write log(x, base), ln(x) or log10(x)." : "";
      throw new Error(
        `${name} takes ${least === most ? least : `${least} or ${most}`}, not ${values.length} arguments.${hint}`,
      );
    }
    return checked(known.apply(...values));
  }

  function closed<Inner>(inner: Inner): Inner {
    if (!take(")")) throw expected('")"');
    return inner;
  }

  const value = sum();
  if (position < tokens.length) throw expected("an operator");
  return value;
}
