/** Replaces every secret in a text. */
export type Mask = (text: string) => string;

/** Also catches a secret as JSON, a URL or base64 would spell it. */
export function createMask(secrets: readonly string[]): Mask {
  const spellings = secrets.flatMap((secret) => [
    secret,
    JSON.stringify(secret).slice(1, -1),
    encodeURIComponent(secret.toWellFormed()),
    Buffer.from(secret).toString("base64").replace(/=+$/, ""),
  ]);
  const longestFirst = [...new Set(spellings)].filter(Boolean).sort((a, b) => b.length - a.length);
  return (text) => longestFirst.reduce((masked, secret) => masked.replaceAll(secret, "[secret]"), text);
}

/** Masks every string in a JSON value. */
export function maskValue<Value>(value: Value, mask: Mask): Value {
  if (value === undefined) return value;
  return JSON.parse(JSON.stringify(value, (_key, item) => (typeof item === "string" ? mask(item) : item)));
}
