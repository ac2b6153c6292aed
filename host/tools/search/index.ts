import MiniSearch from "minisearch";
import { isObject } from "../../core/content.ts";
import type { Tool } from "../../core/tool.ts";
import { propertiesOf } from "../schema/keywords.ts";
import { synonymsOf } from "./synonyms.ts";
import { termsOf } from "./words.ts";

const MAX_MATCHES = 10;
const MAX_QUERY = 2_000;

/** The best matches, first to last. A query made of tool names gives just those tools. */
export type Search = (query: string) => Tool[];

/** Searches the servers' tools among these, with BM25. The host's own are always offered, and never searched. */
export function createSearch(given: readonly Tool[]): Search {
  const tools = given.filter((tool) => tool.origin);
  const byName = new Map(tools.map((tool) => [tool.name, tool]));
  const known = new Map<string, string[]>();
  const index = new MiniSearch({
    fields: ["name", "description", "synonyms", "parameters"],
    tokenize: (text) => termsOf(text, known),
    processTerm: (term) => term,
    searchOptions: {
      boost: { name: 2, synonyms: 0.5, parameters: 0.3 },
      // The textbook constants. MiniSearch's own favour long descriptions, which match any query a little.
      bm25: { k: 1.2, b: 0.75, d: 0 },
      // A longer term also finds the words that it begins: compounds, and endings that the English stemmer leaves.
      prefix: (term) => term.length >= 4,
    },
  });
  index.addAll(tools.map(documentOf));
  return (text) => {
    const query = text.slice(0, MAX_QUERY);
    const named = [...new Set(query.match(/[^\s,]+/g))].map((name) => byName.get(name));
    if (named.every((tool) => tool !== undefined)) return named.slice(0, MAX_MATCHES);
    const ranked = index.search(query).map(({ id }) => byName.get(id));
    return [...new Set([...named, ...ranked])].filter((tool) => tool !== undefined).slice(0, MAX_MATCHES);
  };
}

function documentOf({ name, origin, description, inputSchema }: Tool): Record<string, string> {
  const parameters = Object.entries(propertiesOf(inputSchema)).flatMap(([key, schema]) =>
    isObject(schema) ? [key, schema.description, schema.enum].flat().filter((word) => typeof word === "string") : key,
  );
  const words = `${origin?.server} ${origin?.name}`;
  return { id: name, name: words, description, synonyms: synonymsOf(words), parameters: parameters.join(" ") };
}
