/** The textbook constants: how soon a repeated term stops counting, and how much a long text is held back. */
const [K, B] = [1.2, 0.75];

/** The texts that hold a term, by their places in the list, and the term's score in each. */
export interface Postings {
  places: number[];
  scores: number[];
}

/** An inverted index of texts, each given as its terms. Every score is worked out here, so a query only adds them up. */
export function indexTerms(texts: Iterable<readonly string[]>): Map<string, Postings> {
  const index = new Map<string, Postings>();
  /** The number of different terms in each text. */
  const lengths: number[] = [];
  for (const terms of texts) {
    const counts = new Map<string, number>();
    for (const term of terms) counts.set(term, (counts.get(term) ?? 0) + 1);
    for (const [term, count] of counts) {
      const postings = index.get(term) ?? { places: [], scores: [] };
      index.set(term, postings);
      postings.places.push(lengths.length);
      postings.scores.push(count);
    }
    lengths.push(counts.size);
  }
  const meanLength = lengths.reduce((sum, length) => sum + length, 0) / lengths.length;
  for (const { places, scores } of index.values()) {
    const rarity = Math.log(1 + (lengths.length - places.length + 0.5) / (places.length + 0.5));
    places.forEach((place, at) => {
      const [count, length] = [scores[at] as number, lengths[place] as number];
      scores[at] = (rarity * count * (K + 1)) / (count + K * (1 - B + (B * length) / meanLength));
    });
  }
  return index;
}

/** Adds a term's weighted score to the total of each text that holds it. */
export function addScores(totals: Float64Array, postings: Postings | undefined, weight: number): void {
  postings?.places.forEach((place, at) => {
    totals[place] = (totals[place] as number) + weight * (postings.scores[at] as number);
  });
}
