import { childController } from "../../base/abort.ts";
import { UsageError } from "../../base/errors.ts";
import type { JsonObject } from "../../base/json.ts";
import { textOf } from "../../core/content.ts";
import type { Verdict } from "../../core/policy.ts";
import { newSessionId } from "../../core/session-id.ts";
import { errorResult, type ToolResult } from "../../core/tool.ts";
import { judgeCall } from "../../gate/authorize.ts";
import type { CallScope } from "../../gate/call-scope.ts";
import { passGateNow } from "../../gate/gate.ts";
import { resolveCall, unknownTool } from "../../gate/resolve.ts";
import type { CallOptions } from "../api.ts";
import { createCallScope } from "../create-scope.ts";
import type { Runtime } from "../runtime.ts";
import { openDirectTools } from "./tools.ts";

const NEEDS_A_RUN = "A subagent needs a session. Run one with: maitre run --agent NAME PROMPT";
const HAS_READ_BOTH = { sources: { untrusted: "", private: "" }, knows: () => false };

/** The scope for a single call, or for a look at the tools. */
export async function directScope(runtime: Runtime, options: CallOptions, signal: AbortSignal): Promise<CallScope> {
  const { onAsk, ask, onEvent: emit = () => {} } = options;
  const { rules, list, warnOnce } = await openDirectTools(runtime, options, async () => errorResult(NEEDS_A_RUN));
  const catalog = await list();
  return createCallScope(runtime, { session: newSessionId(), signal, emit, warnOnce, rules, catalog, onAsk, ask });
}

export async function callDirectly(
  runtime: Runtime,
  name: string,
  args: JsonObject,
  options: CallOptions,
): Promise<ToolResult> {
  const controller = childController(options.signal, runtime.closing);
  try {
    const scope = await directScope(runtime, options, controller.signal);
    // Like a script's call, this one cannot wait and wants its result whole.
    return await passGateNow(scope, { ...resolveCall(scope, "call", name, args), parent: "direct" });
  } finally {
    controller.release();
  }
}

export async function explainCall(
  runtime: Runtime,
  name: string,
  args: JsonObject,
  options: CallOptions,
): Promise<Verdict> {
  const scope = await directScope(runtime, options, runtime.closing);
  const call = resolveCall(scope, "call", name, args);
  // Unlike a model, the user may well mean a denied tool.
  if (!call.tool) throw new UsageError(unknownTool(call.name, [...scope.catalog.tools.values()]));
  const judged = await judgeCall(scope, call);
  if (judged.kind === "judged") {
    const later = await scope.rules.judge(call.tool, judged.call.args, scope.approvals.grants(), HAS_READ_BOTH);
    return { ...judged.verdict, ...(later.rule.startsWith("flow: ") && { askedByFlow: true }) };
  }
  // Arguments that are incomplete can still be judged, and are what one types to try a rule.
  const [fault] = textOf(judged.result.content).split("\n");
  runtime.events.warn(`A real call would be refused before the rules saw it. ${fault}`, []);
  // A rule for them would leave the missing arguments open.
  const { grant: _, ...verdict } = await scope.rules.judge(call.tool, call.args, scope.approvals.grants());
  return verdict;
}
