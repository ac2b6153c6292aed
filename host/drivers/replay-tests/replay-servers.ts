import type { ServerConfig } from "../../../config/types.ts";
import type { Server } from "../../core/server.ts";
import { errorResult, type Listing, type Tool } from "../../core/tool.ts";
import type { Servers } from "../../runtime/api.ts";
import { describeCall } from "../describe.ts";
import { type CallPlayer, resultOf } from "./replay-call.ts";
import type { Playback } from "./replay-model.ts";
import { restoreDefinition } from "./unused-tools.ts";
import { applyChanges } from "./workspace-layout.ts";

/** The config's servers, as the recording knows them. Nothing is started. */
export function replayServers(
  { recording, config, translator, played, differ }: Playback,
  player: CallPlayer,
): Servers {
  const { local, steady } = translator;

  function replayCall(server: string, tool: string): Tool["call"] {
    return async (args, context) => {
      const recorded = player.take(server, tool, args, context);
      if (!recorded) {
        const call = describeCall(`${server}__${tool}`, steady(args));
        differ(`This call passes today's rules, but did not run when the case was recorded:\n  + ${call}`);
        return errorResult("This call is not in the recording.");
      }
      // Later calls are judged by where their paths lead, which this one may have changed.
      applyChanges(config.workspace, recorded.files);
      return resultOf(recorded);
    };
  }

  function replayServer({ name, optional }: ServerConfig): Server {
    const { status = "ready", message, listings = [] } = local(recording.servers[name]) ?? {};
    const versions = listings.map(({ after = { requests: 0, calls: 0 }, instructions, tools }) => ({
      isDue: () => played.requests >= after.requests && played.calls >= after.calls,
      listing: {
        instructions,
        tools: tools.map(({ openWorld, ...tool }) => ({
          ...tool,
          ...restoreDefinition(tool),
          details: { annotations: { openWorldHint: openWorld } },
          origin: { server: name, name: tool.name },
          call: replayCall(name, tool.name),
        })),
      },
    }));
    const empty: Listing = { tools: [] };
    return {
      name,
      optional,
      list: async () => versions.findLast(({ isDue }) => isDue())?.listing ?? empty,
      status: () => ({ name, status, message }),
      stderr: () => "",
      start: nothing,
      restart: nothing,
      close: nothing,
      resources: none,
      readResource: none,
      prompts: none,
      getPrompt: none,
    };
  }

  return { servers: config.servers.map(replayServer), update: nothing, close: nothing };
}

const nothing = async () => {};
const none = async () => [];
