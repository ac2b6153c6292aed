import MiniSearch, { type SearchResult } from "minisearch";
import { isObject } from "../../../base/json.ts";
import type { Tool } from "../../../core/tool.ts";
import { propertiesOf } from "../schema/keywords.ts";
import { synonymsOf } from "./synonyms.ts";
import { topicOf } from "./topics.ts";
import { fragmentsOf, termsOf } from "./words.ts";

/** The textbook constants. MiniSearch's own favour long descriptions, which match any query a little. */
const BM25 = { k: 1.2, b: 0.75, d: 0 };
/** What else a word says, for when a query and its tool have no whole word in common. */
const HINTS = [
  { of: fragmentsOf, weight: 0.5 },
  { of: topicOf, weight: 2 },
];
/** Having all the words matters for a query of three keywords, and little for a long sentence. */
const COVERAGE_BONUS = 4;
/** A description says first what the tool does, and goes on with how to use it. */
const OPENING = 400;

/** The scores of the tools that match, by name. */
export type Ranking = (query: string) => Map<string, number>;

/** Ranks tool names by BM25 over whole words, plus smaller scores for their parts and their subjects. */
export function createRanking(tools: readonly Tool[]): Ranking {
  const known = new Map<string, string[]>();
  const byWord = new MiniSearch({
    fields: ["name", "text", "synonyms", "parameters"],
    tokenize: (text) => termsOf(text, known),
    searchOptions: {
      bm25: BM25,
      boost: { synonyms: 0.5, parameters: 0.3 },
      prefix: (term) => term.length >= 4,
    },
  });
  const documents = tools.map(documentOf);
  byWord.addAll(documents);
  const hints = HINTS.map(({ of, weight }) => {
    const tokenize = (text: string) => termsOf(text, known).flatMap(of);
    const index = new MiniSearch({ fields: ["opening"], tokenize, searchOptions: { bm25: BM25 } });
    index.addAll(documents);
    return { index, weight };
  });
  return (query) => {
    const asked = new Set(termsOf(query)).size;
    const scores = new Map<string, number>();
    const add = (name: string, score: number) => scores.set(name, (scores.get(name) ?? 0) + score);
    for (const { index, weight } of hints) for (const hit of index.search(query)) add(hit.id, weight * bm25Of(hit));
    for (const hit of byWord.search(query)) {
      const coverage = hit.queryTerms.length / asked;
      add(hit.id, bm25Of(hit) * (1 + COVERAGE_BONUS * coverage));
    }
    return scores;
  };
}

export function bestFirst(scores: Iterable<[string, number]>): string[] {
  return [...scores].sort((a, b) => b[1] - a[1]).map(([name]) => name);
}

/** MiniSearch multiplies a score by the number of terms matched, which lets many weak terms beat one telling term. */
function bm25Of({ score, queryTerms }: SearchResult): number {
  return score / queryTerms.length;
}

function documentOf({ name: id, origin, description, inputSchema }: Tool): Record<string, string> {
  const name = `${origin?.server} ${origin?.name}`;
  const parameters = Object.entries(propertiesOf(inputSchema)).flatMap(([key, schema]) =>
    isObject(schema) ? [key, schema.description, schema.enum].flat().filter((word) => typeof word === "string") : key,
  );
  // The name is in the text too, since a word's rarity is counted field by field.
  const text = `${name} ${description}`;
  return {
    id,
    name,
    text,
    opening: text.slice(0, OPENING),
    synonyms: synonymsOf(name),
    parameters: parameters.join(" "),
  };
}
