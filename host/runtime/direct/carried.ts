import type { Flow } from "../../core/flow.ts";
import { emptyFlow, updateFlow } from "../../core/flow.ts";
import type { Grant } from "../../core/question.ts";
import type { State } from "../../core/state.ts";
import type { CallContext, Tool, ToolResult } from "../../core/tool.ts";

/** What one direct call leaves for the next. In a run, the fold of the log holds this. */
export interface Carried {
  grants: Grant[];
  flow: Flow;
  seen: { files: Map<string, string>; masked: boolean };
  /** For each server, the id of the instance that last answered. */
  instances: Map<string, string>;
}

export function nothingCarried(): Carried {
  return { grants: [], flow: emptyFlow(), seen: { files: new Map(), masked: false }, instances: new Map() };
}

export function carryState(carried: Carried, { grants, flow }: Pick<State, "grants" | "flow">): void {
  carried.grants.push(...grants);
  updateFlow(carried.flow, { ...flow, urls: [...flow.urls] });
}

/** Takes a result in, and gives the name of its server if that has lost its state since it last answered. */
export function carryResult({ seen, instances }: Carried, { files, masked, instance }: ToolResult): string | undefined {
  for (const [path, version] of Object.entries(files ?? {})) seen.files.set(path, version);
  seen.masked ||= masked === true;
  if (!instance) return undefined;
  const before = instances.get(instance.server) ?? instance.id;
  instances.set(instance.server, instance.id);
  return before === instance.id ? undefined : instance.server;
}

/** The tool, with what the caller has been shown in place of what its one call's journal says. */
export function forDirectCall(tool: Tool, { seen }: Carried, log: CallContext["log"]): Tool {
  const { check } = tool;
  return {
    ...tool,
    check: check && ((args) => check(args, () => seen)),
    call: (args, context) => tool.call(args, { ...context, seen: () => seen, wantsRaw: true, log }),
  };
}
