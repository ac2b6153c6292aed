const LEAST_LIKENESS = 0.3;
/** Only so much of a file is searched for a likeness, to keep a failed edit quick. */
const MAX_CHARACTERS = 5_000_000;

function trigrams(line: string): string[] {
  const squeezed = `^${line.replace(/\s+/g, "")}$`;
  return Array.from({ length: squeezed.length - 2 }, (_, at) => squeezed.slice(at, at + 3));
}

/** The run of lines most like `wanted`, by the share of three-letter sequences that they have in common. */
export function nearestPassage(text: string, wanted: string): { line: number; text: string } | undefined {
  const wantedLines = wanted.replace(/^\n+/, "").trimEnd().split("\n");
  const wantedGrams = wantedLines.flatMap(trigrams);
  const known = new Set(wantedGrams);
  const lines = text.slice(0, MAX_CHARACTERS).split("\n");
  const span = Math.min(wantedLines.length, lines.length);
  const scores = lines.map((line) => {
    const grams = trigrams(line);
    return { shared: grams.filter((gram) => known.has(gram)).length, size: grams.length };
  });

  let [shared, size] = [0, 0];
  let best = { start: -1, likeness: LEAST_LIKENESS };
  for (const [index, entering] of scores.entries()) {
    const leaving = scores[index - span];
    shared += entering.shared - (leaving?.shared ?? 0);
    size += entering.size - (leaving?.size ?? 0);
    const likeness = (2 * Math.min(shared, wantedGrams.length)) / (size + wantedGrams.length);
    if (index + 1 >= span && likeness > best.likeness) best = { start: index + 1 - span, likeness };
  }
  if (best.start === -1) return undefined;
  return { line: best.start + 1, text: lines.slice(best.start, best.start + span).join("\n") };
}
