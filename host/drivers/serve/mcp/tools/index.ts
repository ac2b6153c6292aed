import { InMemoryServerEventBus } from "@modelcontextprotocol/server";
import { childController } from "../../../../base/abort.ts";
import { oneLine } from "../../../../base/clip.ts";
import type { Flags } from "../../../../core/entries.ts";
import type { Event } from "../../../../core/events.ts";
import type { Host } from "../../../../runtime/api.ts";
import type { Caller, Service } from "../service.ts";
import { watchList } from "./changes.ts";
import { blocksOf } from "./content.ts";
import { definitionOf } from "./definition.ts";
import { type Gateway, sourcesOf } from "./gateway.ts";
import { promptService } from "./prompts.ts";
import { resourceService } from "./resources.ts";

/** The merged tools, resources and prompts behind the gate, for one client. Its calls are stored as one session. */
export async function toolsService(
  host: Host,
  flags: Flags,
  warn: (text: string) => void,
  sessionless?: true,
): Promise<Service> {
  const origin = { title: "", sessionless };
  const directCalls = await host.directCalls(flags, origin);
  const closing = childController();
  const { signal } = closing;
  const changes = new InMemoryServerEventBus();

  async function list() {
    const { tools, offered } = await directCalls.catalog();
    // Results are given whole, so `read_result` has no use.
    const served = offered.flatMap(({ name }) => (name === "read_result" ? [] : (tools.get(name) ?? [])));
    return served.map((tool) => definitionOf(tool, host.config));
  }

  function hear(event: Event, { ask, progress }: Caller): void {
    if (event.type === "progress") progress(event);
    if (event.type === "warning") warn(event.message);
    if (event.type === "question" && event.question.kind === "approval" && !ask && !flags.onAsk) {
      warn(
        `${event.question.tool} was refused: it needs approval, and the client has no elicitation. Allow it in a rule.`,
      );
    }
  }

  const gateway: Gateway = {
    withView: directCalls.withView,
    warn,
    call(tool, args, caller) {
      origin.title ||= `Tool calls of ${oneLine(caller.name || "an MCP client", 100)}`;
      const { signal, ask, log } = caller;
      return directCalls.call(tool, args, { signal, ask, log, onEvent: (event) => hear(event, caller) });
    },
  };

  const { instructions, resources, prompts } = await directCalls.withView(signal, async (view) => {
    const has = (kind: "resources" | "prompts") => sourcesOf(view, kind).some(({ tool }) => !view.isDenied(tool));
    const onUpdate = (uri: string) => changes.publish({ kind: "resource_updated", uri });
    return {
      instructions: view.catalog.instructions.join("\n\n") || undefined,
      resources: has("resources") ? resourceService(gateway, onUpdate) : undefined,
      prompts: has("prompts") ? promptService(gateway) : undefined,
    };
  });

  const watch = (kind: "tools" | "resources" | "prompts", look: () => Promise<unknown>, first?: unknown) =>
    watchList(look, () => changes.publish({ kind: `${kind}_list_changed` }), signal, first);
  const toolsWatch = watch("tools", list, await list());
  const watches = [
    toolsWatch,
    resources && watch("resources", () => Promise.all([resources.list(signal), resources.listTemplates(signal)])),
    prompts && watch("prompts", () => prompts.list(signal)),
  ];
  const stopListening = host.listen(
    (event) => event.type === "server" && event.status === "ready" && toolsWatch.recheck(),
  );

  /** A name may lack its server's, where just one tool has it. Denied ones count, so that none stands in for another. */
  async function fullName(name: string): Promise<string> {
    const { tools } = await directCalls.catalog();
    if (tools.has(name)) return name;
    const [only, other] = [...tools.values()].filter(({ origin }) => origin?.name === name);
    return only && !other ? only.name : name;
  }

  return {
    instructions,
    list,
    changes,
    resources,
    prompts,
    recheck: () => watches.forEach((each) => void each?.recheck()),
    async call(name, args, caller) {
      const result = await directCalls.withView(caller.signal, async () =>
        gateway.call(await fullName(name), args, caller),
      );
      for (const each of watches) each?.afterCall();
      return { content: blocksOf(result), isError: result.isError, structuredContent: result.structured };
    },
    async close() {
      closing.abort();
      stopListening();
      await directCalls.close();
    },
  };
}
