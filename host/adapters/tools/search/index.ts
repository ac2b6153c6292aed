import { head } from "../../../base/clip.ts";
import type { RankContext, Ranker } from "../../../core/search.ts";
import type { Tool } from "../../../core/tool.ts";
import type { Spend } from "../../../core/usage.ts";
import { bestFirst, createRanking, type Ranking } from "./ranking.ts";
import { spellOut } from "./words.ts";

const MAX_MATCHES = 10;
const MAX_QUERY = 2_000;
/** A description says first what the tool does, and the time to embed it grows with its length. */
const EMBEDDED_BYTES = 500;

/** The best matches, first to last. A query made of tool names gives just those tools. */
export type Search = (query: string, context: RankContext) => Promise<{ matches: Tool[]; spend?: Spend }>;

/** A batch's catalogs all hold the same tools, and share their schemas. So the index is cached under the first schema. */
const rankings = new WeakMap<object, { tools: readonly Tool[]; rank: Ranking }>();

/** Searches the servers' tools among these. The host's own are always offered, and never searched. */
export function createSearch(given: readonly Tool[], ranker?: Ranker): Search {
  const tools = given.filter((tool) => tool.origin);
  const byName = new Map(tools.map((tool) => [tool.name, tool]));
  const rank = rankingOf(tools);
  /** The prompt lists a deferred tool without its server. */
  const named = (word: string) => (byName.has(word) ? [word] : namesOf(tools, word));
  const texts = new Map(ranker && tools.map((tool) => [tool.name, embeddedText(tool)]));

  async function findLike(query: string, context: RankContext): Promise<{ names: string[]; spend?: Spend }> {
    let scores: ReturnType<Ranking> | undefined;
    const byWords = () => (scores ??= rank(query));
    const ranked =
      tools.length > 0 && query.trim()
        ? await ranker?.({ query, texts, byWords, limit: MAX_MATCHES }, context)
        : undefined;
    return { ...ranked, names: ranked?.names ?? bestFirst(byWords(), MAX_MATCHES) };
  }

  return async (text, context) => {
    const query = text.slice(0, MAX_QUERY);
    const words = query.match(/[^\s,]+/g) ?? [];
    const areNames = words.every((word) => named(word).length > 0);
    // A plain word such as "search" may be a tool's name and a keyword too.
    const marked = words.filter((word) => /[_.-]|[a-z][A-Z]/.test(word));
    const exact = (areNames ? words : marked).flatMap(named);
    const { names = [], spend } = areNames && marked.length === words.length ? {} : await findLike(query, context);
    const matches = [...new Set([...exact, ...names])].flatMap((name) => byName.get(name) ?? []);
    return { matches: matches.slice(0, MAX_MATCHES), spend };
  };
}

function embeddedText({ origin, description }: Tool): string {
  return head(`${spellOut(`${origin?.server} ${origin?.name}`)}: ${description.replace(/\s+/g, " ")}`, EMBEDDED_BYTES);
}

function namesOf(tools: readonly Tool[], ownName: string): string[] {
  return tools.filter(({ origin }) => origin?.name === ownName).map(({ name }) => name);
}

function rankingOf(tools: readonly Tool[]): Ranking {
  const key = tools[0]?.inputSchema ?? {};
  const known = rankings.get(key);
  const isSame = (tool: Tool, at: number) =>
    tool.name === tools[at]?.name && tool.inputSchema === tools[at].inputSchema;
  if (known?.tools.length === tools.length && known.tools.every(isSame)) return known.rank;
  const rank = createRanking(tools);
  rankings.set(key, { tools, rank });
  return rank;
}
