/** Indentation stops growing here, so that deep nesting cannot blow the text up. */
const MAX_INDENT = 24;

export type Writer = ReturnType<typeof createWriter>;

/**
 * Lays out Markdown as it arrives. Spaces, line breaks and opening marks are held back until text follows,
 * so empty elements leave nothing behind. Each method that opens something returns the function that closes it.
 */
export function createWriter() {
  const pieces: string[] = [];
  const marks: string[] = [];
  let [breaks, space, indent, bullet, inlineDepth] = [0, false, "", "", 0];

  function write(text: string): void {
    if (pieces.length === 0) pieces.push(bullet || indent);
    else if (breaks > 0) pieces.push("\n".repeat(breaks), bullet || indent);
    else if (space) pieces.push(" ");
    pieces.push(marks.splice(0).join(""), text);
    [breaks, space, bullet] = [0, false, ""];
  }

  /** Asks for a new line (1) or paragraph (2). Where Markdown has no room for either, it is a space. */
  function gap(lines: number): void {
    if (inlineDepth > 0) space = true;
    else if (!bullet) breaks = Math.max(breaks, lines);
  }

  return {
    write,
    gap,
    isInline: () => inlineDepth > 0,
    text: () => pieces.join("").trim(),
    /** Text in which, as in HTML, any run of white space is one space. */
    words(text: string): void {
      const words = text.trim().replace(/\s+/g, " ");
      if (/^\s/.test(text)) space = true;
      if (words !== "") write(words);
      if (/\s$/.test(text)) space = true;
    },
    wrap(open: string, close: string): () => void {
      marks.push(open);
      return () => void (marks.pop() === undefined && pieces.push(close));
    },
    oneLine(): () => void {
      inlineDepth++;
      return () => void inlineDepth--;
    },
    /** A list item or a quotation: `first` starts its first line, and `rest` the others. */
    nest(first: string, rest: string): () => void {
      if (inlineDepth > 0) return () => {};
      const outer = indent;
      bullet = (bullet || indent).slice(0, MAX_INDENT) + first;
      indent = indent.slice(0, MAX_INDENT) + rest;
      return () => {
        [indent, bullet] = [outer, ""];
      };
    },
  };
}
