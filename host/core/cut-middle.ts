import { head, tail } from "../base/clip.ts";

const HEAD_SHARE = 0.7;

/** So many bytes of a text's two ends, around a note on how to read the rest. `detail` may add to what it says of that. */
export function cutMiddle(text: string, bytes: number, id: string, detail = (_middle: string) => ""): string {
  const { start, middle, end } = splitEnds(text, bytes);
  const readOn = JSON.stringify({ id, offset: start.length });
  const note = `[… ${middle.length} characters${detail(middle)} left out. Use read_result ${readOn} to read on, or add "pattern" to search. …]`;
  return `${start}\n${note}\n${end}`;
}

export function splitEnds(text: string, bytes: number): { start: string; middle: string; end: string } {
  const start = head(text, Math.floor(bytes * HEAD_SHARE));
  const end = tail(text, Math.floor(bytes * (1 - HEAD_SHARE)));
  return { start, middle: text.slice(start.length, text.length - end.length), end };
}
