import type { Config, ServerConfig } from "../../../config/types.ts";
import { oneLine } from "../../base/clip.ts";
import type { Tool } from "../../core/tool.ts";
import { costOf, type Group } from "./merge.ts";
import { tally } from "./names.ts";

const DEFER_ABOVE_TOKENS = 10_000;
const DEFER_DOWN_TO_TOKENS = 2_000;
/** OpenAI refuses more than 128 tools, and the catalog adds some of its own. */
const DEFER_ABOVE_TOOLS = 120;
const WARN_ABOVE_TOKENS = 20_000;
/** Longer instructions wait until one of their server's tools is found. */
const SHORT_INSTRUCTIONS_BYTES = 300;
const NAMES_BYTES = 240;

/** The groups whose tools are found by search instead of being sent. */
export function chooseDeferred(groups: readonly Group[], config: Config): Group[] {
  const settings = new Map(config.servers.map(({ name, defer }) => [name, defer]));
  const everyday = config.servers.filter(isEveryday).map(({ name }): string | undefined => name);
  const setting = ({ server }: Group) => (server === undefined ? false : (settings.get(server) ?? "auto"));
  const deferred = new Set(groups.filter((group) => setting(group) === true));
  const auto = groups.filter((group) => setting(group) === "auto");
  for (const candidates of [auto.filter(({ server }) => !everyday.includes(server)), auto]) {
    const tools = groups.flatMap((group) => (deferred.has(group) ? [] : group.tools));
    let tokens = costOf(tools);
    if (!areTooMany(tools.length, tokens)) break;
    for (const { group, cost } of largestFirst(candidates.filter((group) => !deferred.has(group)))) {
      if (tokens <= DEFER_DOWN_TO_TOKENS) break;
      deferred.add(group);
      tokens -= cost;
    }
  }
  return groups.filter((group) => deferred.has(group));
}

/** Nearly every task uses these, so deferring them would add a search to it and save nothing. */
function isEveryday({ transport }: ServerConfig): boolean {
  return transport.type === "builtin" && ["filesystem", "shell"].includes(transport.builtin);
}

/** Whether so many tools, of so many tokens, make `defer: auto` act. */
export function areTooMany(tools: number, tokens: number): boolean {
  return tokens > DEFER_ABOVE_TOKENS || tools > DEFER_ABOVE_TOOLS;
}

export function hasLongInstructions({ instructions = "" }: Group): boolean {
  return Buffer.byteLength(instructions) > SHORT_INSTRUCTIONS_BYTES;
}

/** For the system prompt: one line for each deferred server. A name that `all` has twice is given with its server. */
export function describeDeferred(groups: readonly Group[], all: readonly Tool[]): string {
  const uses = tally(all.flatMap(({ name, origin }) => (origin ? [name, origin.name] : [name])));
  const listedName = ({ name, origin }: Tool) =>
    origin && uses.get(origin.name) === 1 && /^[^\s,]{1,64}$/.test(origin.name) ? origin.name : name;
  const lines = groups.map((group) => {
    const names = oneLine(group.tools.map(listedName).join(", "), NAMES_BYTES).replace(/[^ ]*…$/, "…");
    const note = hasLongInstructions(group) ? "" : oneLine(group.instructions ?? "", SHORT_INSTRUCTIONS_BYTES);
    return `- ${group.server} (${group.tools.length}): ${names}${note && `. ${note}`}`;
  });
  const heading = "These servers have more tools. Look them up with find_tools, then call them with use_tool.";
  return [heading, ...lines].join("\n");
}

/** A warning if the definitions that every request carries take a large share of the context. */
export function sizeWarnings(sent: readonly Group[], { model }: Config): string[] {
  const servers = largestFirst(sent.filter((group) => group.server !== undefined));
  const tokens = servers.reduce((sum, { cost }) => sum + cost, 0);
  const window = model.contextWindow;
  if (tokens <= Math.min(WARN_ABOVE_TOKENS, (window ?? Infinity) / 2)) return [];
  const share = window === undefined ? "" : `, and the model's window is ${window}`;
  const largest = servers.slice(0, 3).map(({ group, cost }) => `${group.server} ${cost}`);
  return [
    `Tool definitions take about ${tokens} tokens of every request${share} (largest: ${largest.join(", ")}). ` +
      "Set `defer: true` on those servers, or narrow their `allow` lists. `maitre tools` shows each tool's cost.",
  ];
}

function largestFirst(groups: readonly Group[]): { group: Group; cost: number }[] {
  return groups.map((group) => ({ group, cost: costOf(group.tools) })).sort((a, b) => b.cost - a.cost);
}
