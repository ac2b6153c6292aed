import { oneLine } from "../../../base/clip.ts";
import { stringifyJson } from "../../../base/json.ts";
import type { Ranker } from "../../../core/search.ts";
import { textTokens } from "../../../core/tokens.ts";
import { type CallContext, type Tool, textResult } from "../../../core/tool.ts";
import { hasLongInstructions } from "../defer.ts";
import type { Group } from "../merge.ts";
import type { Search } from "./index.ts";

const DESCRIBED = 5;
/** Room for the notes and the one-line matches. */
const RESERVED_SHARE = 0.2;

/** `find_tools` searches every visible server's tools, so that it also points to one that is already offered. */
export function findTool(visible: readonly Group[], deferred: readonly Group[], ranker?: Ranker): Tool {
  const groupOf = (tool: Tool) => deferred.find((group) => group.server === tool.origin?.server);
  /** For each session and server, the result that holds the server's instructions. */
  const told = new Map<string, string>();
  let search: Promise<Search> | undefined;

  function instructions(group: Group, { session, id }: CallContext): string {
    const key = stringifyJson([session, group.server]);
    const earlier = told.get(key) ?? id;
    told.set(key, earlier);
    return earlier === id ? `${group.instructions}` : `The instructions of ${group.server} are in result ${earlier}.`;
  }

  function describe(matches: Tool[], context: CallContext): string {
    let room = context.resultTokens * (1 - RESERVED_SHARE);
    const servers = new Set<Group>();
    const lines = matches.map((tool, rank) => {
      const { name, description, inputSchema } = tool;
      const group = groupOf(tool);
      if (!group) return `${name}: already among your tools; call it directly.`;
      const full = stringifyJson({ name, description, inputSchema });
      const cost = textTokens(servers.has(group) ? full : full + (group.instructions ?? ""));
      if (rank >= DESCRIBED || (servers.size > 0 && cost > room)) {
        return `${name}: ${oneLine(description, 80)} (search its name for the schema)`;
      }
      room -= cost;
      servers.add(group);
      return full;
    });
    const notes = [...servers].filter(hasLongInstructions).map((group) => instructions(group, context));
    return [lines.join("\n"), ...notes].join("\n\n");
  }

  return {
    name: "find_tools",
    description:
      "Searches the servers' tools, and gives the best matches first, with their schemas. Call one with use_tool.",
    inputSchema: {
      type: "object",
      properties: {
        query: {
          type: "string",
          description: `${ranker ? "What the tool should do" : "Keywords in the language of the tools' names"}, or exact tool names.`,
        },
      },
      required: ["query"],
    },
    readOnly: true,
    async call({ query }, context) {
      search ??= import("./index.ts").then(({ createSearch }) =>
        createSearch(
          visible.flatMap(({ tools }) => tools),
          ranker,
        ),
      );
      const { matches, spend } = await (await search)(String(query), {
        signal: context.signal,
        onProgress: (message) => context.progress({ message }),
      });
      const servers = deferred.map((group) => group.server).join(", ");
      const none = `No tool matches. Try other words, English ones, or the name of a server: ${servers}.`;
      return { ...textResult(matches.length > 0 ? describe(matches, context) : none), ...(spend && { spend }) };
    },
  };
}
