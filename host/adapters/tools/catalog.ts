import type { Config } from "../../../config/types.ts";
import type { Rules } from "../../core/policy.ts";
import type { Ranker } from "../../core/search.ts";
import type { Catalog, Listing, Tool, ToolSource } from "../../core/tool.ts";
import { withOutputShape } from "./code/output-shape.ts";
import { chooseDeferred, describeDeferred, sizeWarnings } from "./defer.ts";
import { mergeListings } from "./merge.ts";
import { withFullName } from "./names.ts";
import { readResultTool } from "./results/read-result.ts";
import { findTool } from "./search/find-tools.ts";
import { useTool } from "./search/use-tool.ts";

interface CatalogOptions {
  /** In the order of the config. Each lists the tools of one server, or some of the host's own. */
  sources: () => readonly ToolSource[];
  config: Config;
  toolVerdict: Rules["toolVerdict"];
  wrap?(tool: Tool): Tool;
  ranker?: Ranker;
}

/** Gives the function to ask before every request. It answers with the very same catalog until a listing changes. */
export function createCatalog(options: CatalogOptions): () => Promise<Catalog> {
  let last: { listings: Listing[]; catalog: Catalog } | undefined;
  return async () => {
    const listings = await Promise.all(options.sources().map((source) => source.list()));
    if (last?.listings.length !== listings.length || last.listings.some((old, index) => old !== listings[index])) {
      last = { listings, catalog: buildCatalog(listings, options) };
    }
    return last.catalog;
  };
}

function buildCatalog(listings: readonly Listing[], { config, toolVerdict, ranker, wrap }: CatalogOptions): Catalog {
  const merged = mergeListings(listings);
  const isCodeTool = (tool: Tool) => tool.name === "run_code" && toolVerdict(tool) !== "deny";
  const runsCode = merged.some(({ tools }) => tools.some(isCodeTool));
  const all = runsCode ? merged.map((group) => ({ ...group, tools: group.tools.map(withOutputShape) })) : merged;
  const visible = all
    .map((group) => ({ ...group, tools: group.tools.filter((tool) => toolVerdict(tool) !== "deny") }))
    .filter((group) => group.tools.length > 0);
  const deferred = chooseDeferred(visible, config);
  const sent = visible.filter((group) => !deferred.includes(group));

  const own = [readResultTool()];
  const instructions = sent.flatMap((group) => group.instructions || []);
  const listed = all.flatMap((group) => group.tools);
  if (deferred.length > 0) {
    own.push(findTool(visible, deferred, ranker), useTool());
    instructions.push(describeDeferred(deferred, [...listed, ...own]));
  }

  const offered = [...sent.flatMap((group) => group.tools), ...own];
  return {
    tools: new Map([...listed, ...own].map((tool) => [tool.name, wrap?.(tool) ?? tool])),
    appOnly: listings.flatMap(({ tools }) => tools.filter(({ visibility }) => visibility === "app")).map(withFullName),
    offered: offered.map(({ name, description, inputSchema }) => ({ name, description, inputSchema })),
    deferred: new Set(deferred.flatMap((group) => group.tools.map((tool) => tool.name))),
    instructions,
    warnings: [...all.flatMap((group) => group.warnings), ...sizeWarnings(sent, config)],
  };
}
