/** At most `length` characters, with an ellipsis in place of the rest. */
export function clip(text: string, length: number): string {
  return (text.length > length ? `${text.slice(0, length - 1)}…` : text).toWellFormed();
}

/** The same, on one line. */
export function clipLine(text: string, length: number): string {
  return clip(text.replace(/\s+/g, " ").trim(), length);
}
