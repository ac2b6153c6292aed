import MiniSearch from "minisearch";
import { isObject } from "../../core/content.ts";
import type { Tool } from "../../core/tool.ts";
import { propertiesOf } from "../schema/keywords.ts";
import { termsOf } from "./words.ts";

const MAX_MATCHES = 10;
const MAX_QUERY = 2_000;

/** The best matches, first to last. A query made of tool names gives just those tools. */
export type Search = (query: string) => Tool[];

/** Searches the servers' tools among these, with BM25. The host's own are always offered, and never searched. */
export function createSearch(given: readonly Tool[]): Search {
  const tools = given.filter((tool) => tool.origin);
  const byName = new Map(tools.map((tool) => [tool.name, tool]));
  const index = new MiniSearch({
    fields: ["name", "description", "parameters"],
    tokenize: termsOf,
    processTerm: (term) => term,
    searchOptions: {
      boost: { name: 2, parameters: 0.3 },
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
  return { id: name, name: `${origin?.server} ${origin?.name}`, description, parameters: parameters.join(" ") };
}
