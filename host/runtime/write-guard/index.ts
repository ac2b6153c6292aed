import type { Config } from "../../../config/types.ts";
import { remember } from "../../base/data.ts";
import { messageOf } from "../../base/errors.ts";
import type { JsonObject } from "../../base/json.ts";
import { MASK } from "../../base/secrets.ts";
import type { Server } from "../../core/server.ts";
import { errorResult, type Listing, type Seen, type Tool } from "../../core/tool.ts";
import type { Servers } from "../api.ts";

const NOTHING_SEEN: Seen = { files: new Map(), masked: false };
const MASKED_TEXT =
  `This call did not run. ${MASK} stands for a secret that was kept from you, and must not be sent in its place. ` +
  "Do without it: refer to a variable or a file that holds it, edit around it, or ask the user.";

/** The pool, with every tool guarded. A recording is made outside this, so its replay needs no files. */
export function guardServers(pool: Servers, config: () => Config): Servers {
  const servers = new WeakMap<Server, Server>();
  const listings = new WeakMap<Listing, Listing>();
  const guardListing = (listing: Listing) => ({
    ...listing,
    tools: listing.tools.map((tool) => guardTool(tool, config)),
  });
  function guardServer(server: Server): Server {
    const { copy } = server;
    return replacing(server, {
      list: async () => remember(listings, await server.list(), guardListing),
      copy: copy && ((onStatus) => guardServer(copy(onStatus))),
    });
  }
  return replacing(pool, {
    get servers() {
      return pool.servers.map((server) => remember(servers, server, guardServer));
    },
  });
}

/** Makes a tool change a file only as it was seen, and keeps masked text from reaching it. */
export function guardTool(tool: Tool, config: () => Config): Tool {
  async function fileCallOf(args: JsonObject) {
    if (!Object.keys(args).some((name) => /path|file|source/i.test(name))) return undefined;
    return (await import("./file-call.ts")).toFileCall(tool.origin, args, config());
  }
  const sendsMask = (args: JsonObject, seen: () => Seen) => JSON.stringify(args).includes(MASK) && seen().masked;

  return {
    ...tool,
    async check(args, seen) {
      try {
        const onFile = await fileCallOf(args);
        if (!onFile?.unmasks && sendsMask(args, seen)) return { kind: "fault", message: MASKED_TEXT };
        return { kind: "fine", change: onFile?.check(seen) };
      } catch (error) {
        return { kind: "fault", message: messageOf(error) };
      }
    },
    async call(args, context) {
      // It passed the guard when it began, and has since changed what the guard looks at.
      if (context.task !== undefined) return tool.call(args, context);
      const { seen = () => NOTHING_SEEN } = context;
      const onFile = await fileCallOf(args);
      if (!onFile?.unmasks && sendsMask(args, seen)) return errorResult(MASKED_TEXT);
      return onFile ? onFile.run(tool, seen, context) : tool.call(args, context);
    },
  };
}

/** A copy that keeps getters as getters. */
function replacing<Value extends object>(value: Value, fields: Partial<Value>): Value {
  return Object.create(null, {
    ...Object.getOwnPropertyDescriptors(value),
    ...Object.getOwnPropertyDescriptors(fields),
  });
}
