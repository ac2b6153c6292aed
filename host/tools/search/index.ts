import MiniSearch from "minisearch";
import { isObject } from "../../core/content.ts";
import type { Tool } from "../../core/tool.ts";
import { propertiesOf } from "../schema/keywords.ts";
import { synonymsOf } from "./synonyms.ts";
import { fragmentsOf, termsOf } from "./words.ts";

const MAX_MATCHES = 10;
const MAX_QUERY = 2_000;
/** The textbook constants. MiniSearch's own favour long descriptions, which match any query a little. */
const BM25 = { k: 1.2, b: 0.75, d: 0 };
const FRAGMENT_WEIGHT = 0.5;

/** The best matches, first to last. A query made of tool names gives just those tools. */
export type Search = (query: string) => Tool[];

/** Searches the servers' tools among these. The host's own are always offered, and never searched. */
export function createSearch(given: readonly Tool[]): Search {
  const tools = given.filter((tool) => tool.origin);
  const byName = new Map(tools.map((tool) => [tool.name, tool]));
  const rank = createRanking(tools);
  return (text) => {
    const query = text.slice(0, MAX_QUERY);
    const words = query.match(/[^\s,]+/g) ?? [];
    const names = words.every((word) => byName.has(word)) ? words : [...words, ...rank(query)];
    return [...new Set(names)].flatMap((name) => byName.get(name) ?? []).slice(0, MAX_MATCHES);
  };
}

/** Ranks tool names by BM25 over whole words, plus a smaller score for parts of words. */
function createRanking(tools: readonly Tool[]): (query: string) => string[] {
  const known = new Map<string, string[]>();
  const byWord = new MiniSearch({
    fields: ["name", "description", "synonyms", "parameters"],
    tokenize: (text) => termsOf(text, known),
    searchOptions: {
      bm25: BM25,
      boost: { name: 2, synonyms: 0.5, parameters: 0.3 },
      prefix: (term) => term.length >= 4,
    },
  });
  const byFragment = new MiniSearch({
    fields: ["opening"],
    tokenize: (text) => termsOf(text, known).flatMap(fragmentsOf),
    searchOptions: { bm25: BM25 },
  });
  const documents = tools.map(documentOf);
  byWord.addAll(documents);
  byFragment.addAll(documents);
  return (query) => {
    const scores = new Map<string, number>(byWord.search(query).map(({ id, score }) => [id, score]));
    for (const { id, score, queryTerms } of byFragment.search(query)) {
      // MiniSearch multiplies a score by the number of terms matched, which suits words but not their parts.
      scores.set(id, (scores.get(id) ?? 0) + (FRAGMENT_WEIGHT * score) / queryTerms.length);
    }
    return [...scores].sort(([, a], [, b]) => b - a).map(([name]) => name);
  };
}

function documentOf({ name: id, origin, description, inputSchema }: Tool): Record<string, string> {
  const name = `${origin?.server} ${origin?.name}`;
  const parameters = Object.entries(propertiesOf(inputSchema)).flatMap(([key, schema]) =>
    isObject(schema) ? [key, schema.description, schema.enum].flat().filter((word) => typeof word === "string") : key,
  );
  // A description says first what the tool does, and goes on with how to use it.
  const opening = `${name} ${description.slice(0, 400)}`;
  return { id, name, description, opening, synonyms: synonymsOf(name), parameters: parameters.join(" ") };
}
