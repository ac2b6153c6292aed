import { isObject } from "../../../base/json.ts";
import type { Tool } from "../../../core/tool.ts";
import { propertiesOf } from "../schema/keywords.ts";
import { addScores, indexTerms } from "./bm25.ts";
import { synonymsOf } from "./synonyms.ts";
import { topicOf } from "./topics.ts";
import { fragmentsOf, termsOf } from "./words.ts";

const FIELDS = [
  { of: nameOf, weight: 1 },
  { of: textOf, weight: 1 },
  { of: (tool: Tool) => synonymsOf(nameOf(tool)), weight: 0.5 },
  { of: parametersOf, weight: 0.3 },
];
/** What else a word says, for when a query and its tool have no whole word in common. */
const HINTS = [
  { of: fragmentsOf, weight: 0.5 },
  { of: topicOf, weight: 2 },
];
/** Having all the words matters for a query of three keywords, and little for a long sentence. */
const COVERAGE_BONUS = 4;
/** A description says first what the tool does, and goes on with how to use it. */
const OPENING = 400;
/** A term of this length also matches the terms that begin with it. */
const MIN_PREFIX = 4;

/** The scores of the tools that match, by name. */
export type Ranking = (query: string) => Map<string, number>;

/** Ranks tool names by BM25 over whole words, plus smaller scores for their parts and their subjects. */
export function createRanking(tools: readonly Tool[]): Ranking {
  const known = new Map<string, string[]>();
  function indexBy(terms: (tool: Tool) => string[]) {
    return indexTerms(tools.map(terms));
  }
  const fields = FIELDS.map(({ of, weight }) => ({ weight, index: indexBy((tool) => termsOf(of(tool), known)) }));
  const hints = HINTS.map((hint) => ({
    ...hint,
    index: indexBy((tool) => termsOf(textOf(tool).slice(0, OPENING), known).flatMap(hint.of)),
  }));
  const byPrefix = new Map<string, string[]>();
  for (const term of new Set(fields.flatMap(({ index }) => [...index.keys()]))) {
    const prefix = term.slice(0, MIN_PREFIX);
    if (!byPrefix.get(prefix)?.push(term)) byPrefix.set(prefix, [term]);
  }

  /** Each tool's score for one term of a query. */
  function scoreTerm(asked: string): Float64Array {
    const scores = new Float64Array(tools.length);
    for (const term of byPrefix.get(asked.slice(0, MIN_PREFIX)) ?? []) {
      if (!term.startsWith(asked)) continue;
      const share = term === asked ? 1 : prefixWeight(term.length, term.length - asked.length);
      for (const { index, weight } of fields) addScores(scores, index.get(term), share * weight);
    }
    return scores;
  }

  return (query) => {
    const terms = termsOf(query);
    const asked = new Set(terms);
    const byHint = new Float64Array(tools.length);
    for (const { of, index, weight } of hints)
      for (const hint of terms.flatMap(of)) addScores(byHint, index.get(hint), weight);
    const [byWord, matched] = [new Float64Array(tools.length), new Float64Array(tools.length)];
    for (const term of asked) {
      const repeats = terms.filter((other) => other === term).length;
      scoreTerm(term).forEach((score, at) => {
        byWord[at] = (byWord[at] as number) + repeats * score;
        matched[at] = (matched[at] as number) + Math.sign(score);
      });
    }
    const scores = new Map<string, number>();
    tools.forEach(({ name }, at) => {
      const coverage = (matched[at] as number) / asked.size;
      const score = (byHint[at] as number) + (byWord[at] as number) * (1 + COVERAGE_BONUS * coverage);
      if (score > 0) scores.set(name, score);
    });
    return scores;
  };
}

/** The names with the highest scores. Of two that tie, the earlier comes first. */
export function bestFirst(scores: ReadonlyMap<string, number>, limit: number): string[] {
  const best: { name: string; score: number }[] = [];
  scores.forEach((score, name) => {
    const place = best.findLastIndex((other) => other.score >= score) + 1;
    if (place === limit) return;
    best.splice(place, 0, { name, score });
    best.length = Math.min(best.length, limit);
  });
  return best.map(({ name }) => name);
}

/** A term that only begins with the query's counts for about a third, and for less the more letters it adds. */
function prefixWeight(length: number, added: number): number {
  return (0.375 * length) / (length + 0.3 * added);
}

function nameOf({ origin }: Tool): string {
  return `${origin?.server} ${origin?.name}`;
}

/** The name is in the text too, since a word's rarity is counted field by field. */
function textOf(tool: Tool): string {
  return `${nameOf(tool)} ${tool.description}`;
}

function parametersOf({ inputSchema }: Tool): string {
  const words = Object.entries(propertiesOf(inputSchema)).flatMap(([key, schema]) =>
    isObject(schema) ? [key, schema.description, schema.enum].flat().filter((word) => typeof word === "string") : key,
  );
  return words.join(" ");
}
