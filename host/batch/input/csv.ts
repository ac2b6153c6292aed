import { didYouMean } from "../../../config/nearest.ts";
import { oneLine } from "../../core/clip.ts";
import { cellsOf } from "./cells.ts";
import { type Found, fieldKey } from "./record.ts";

/** The rows under the header, which must name the `needed` columns. */
export async function* readCsv(lines: AsyncIterable<string>, needed: string[]): AsyncGenerator<Found> {
  let header: string[] | undefined;
  for await (const row of cellsOf(lines, ["id", ...needed])) {
    if ("fault" in row) {
      yield row;
      if (!header) return;
    } else if (row.cells.every((cell) => cell.trim() === "")) continue;
    else if (header) {
      if (!isRepeat(header, row.cells)) yield underHeader(header, row.cells, row.line);
    } else {
      header = row.cells.map(fieldKey);
      const fault = headerFault(header, needed);
      if (fault) return yield { line: row.line, fault };
    }
  }
}

/** Files that were joined end to end bring the header again. */
function isRepeat(header: string[], cells: string[]): boolean {
  return header.length > 1 && header.every((key, index) => fieldKey(cells[index] ?? "") === key);
}

function headerFault(header: string[], needed: string[]): string | undefined {
  const twice = ["id", ...needed].map(fieldKey).find((key) => header.indexOf(key) !== header.lastIndexOf(key));
  if (twice) return `The header has two columns named "${twice}". Rename one.`;
  const missing = needed.find((name) => !header.includes(fieldKey(name)));
  if (missing === undefined) return undefined;
  const names = header.filter(Boolean);
  const advice = missing === "prompt" ? ' Add one, or fill in the others with --prompt "… {{column}} …".' : "";
  const fault = `There is no column "${missing}".${didYouMean(missing, names) || advice}`;
  const mayBeTitle = !["id", ...needed].some((name) => header.includes(fieldKey(name)));
  const place = mayBeTitle ? " It must be the first row, with no title above it." : "";
  return `${fault} The header has: ${oneLine(names.join(", "), 300)}.${place}`;
}

function underHeader(header: string[], cells: string[], line: number): Found {
  const sizes = `The row has ${cells.length} of the header's ${header.length} cells.`;
  if (cells.length <= header.findLastIndex(Boolean)) {
    return { line, fault: `${sizes} Add what is missing, or put a cell of several lines in quotes.` };
  }
  if (cells.slice(header.length).some((cell) => cell.trim() !== "")) {
    const fault = `The row has ${cells.length} cells, but the header has ${header.length}.`;
    return { line, fault: `${fault} Put a cell that holds the separator in quotes.` };
  }
  return { line, fields: new Map(header.map((key, index) => [key, cells[index]])) };
}
