import { unlessAborted } from "../base/abort.ts";
import { messageOf } from "../base/errors.ts";
import { maskValue } from "../base/secrets.ts";
import { textOf } from "../core/content.ts";
import { isHandingOver, writeSignal } from "../core/hand-over.ts";
import { seenIn } from "../core/seen.ts";
import { type CallContext, errorResult, type NeedsInput, type ToolResult } from "../core/tool.ts";
import { ask } from "./ask.ts";
import type { AuthorizedCall } from "./authorize.ts";
import type { CallScope, KnownCall, Suspended } from "./call-scope.ts";
import { type CallOutcome, cleanResult } from "./finish.ts";
import { runHooks } from "./run-hooks.ts";
import { type NestedGate, openCallContext } from "./tool-context.ts";
import { interrupted } from "./unfinished-calls.ts";

/** How long an interrupted tool has to say what it had done. */
const ABORT_GRACE_MS = 2000;

/** Runs an authorized call, and runs it again with the answer to each question that it asks. */
export async function executeCall(
  scope: CallScope,
  authorized: AuthorizedCall,
  gate: NestedGate,
): Promise<CallOutcome | Suspended> {
  const { call } = authorized;
  if (call.tool.reserve) await call.tool.reserve(scope.signal);
  if (call.readOnly || !call.tool.origin) return runCall(scope, authorized, gate);
  const { session } = scope;
  await runHooks(scope, { event: "beforeWrite", session, call });
  return runCall(scope, authorized, gate).finally(() => runHooks(scope, { event: "afterWrite", session, call }));
}

async function runCall(
  scope: CallScope,
  { call, note }: AuthorizedCall,
  gate: NestedGate,
): Promise<CallOutcome | Suspended> {
  let unasked = false;
  for (;;) {
    const { question: asked, answer } = scope.journal.state.calls.get(call.id) ?? {};
    if (asked?.resume && !answer) {
      const again = { type: "question", call: call.id, question: asked.question, resume: asked.resume } as const;
      const reply = await ask(scope, again, !call.parent);
      if (reply.kind !== "answered") return reply;
      continue;
    }
    if (scope.signal.aborted) return { kind: "aborted" };

    const resumed = asked?.resume && answer ? { state: asked.resume.state, answer: answer.answer } : undefined;
    if (resumed && answer?.by === "default") unasked = true;
    const returned = await callTool(scope, call, resumed, gate, () => (unasked = true));
    const cutShort = returned.kind === "aborted" || (returned.kind === "result" && returned.result.isError);
    // The next process can simply make such a call again, or collect its task.
    const repeatable =
      !call.parent && (call.readOnly || call.tool.resumable || scope.journal.state.calls.get(call.id)?.task);
    if (cutShort && repeatable && isHandingOver(scope.signal, scope.journal.state)) return { kind: "aborted" };
    if (returned.kind === "aborted") return interrupted(scope, call);
    if (returned.kind === "result") {
      const outcome = await processResult(scope, call, returned.result, note);
      return { ...outcome, unasked: unasked && outcome.status === "error" };
    }
    const { state, spend } = returned;
    const question = maskValue(returned.question, scope.mask);
    const entry = { type: "question", call: call.id, question, resume: { state }, spend } as const;
    const reply = await ask(scope, entry, !call.parent);
    if (reply.kind !== "answered") return reply;
  }
}

async function callTool(
  scope: CallScope,
  { id, name, tool, args, readOnly, parent, sandboxed }: KnownCall,
  resumed: CallContext["resumed"],
  gate: NestedGate,
  onUnasked: () => void,
): Promise<{ kind: "result"; result: ToolResult } | ({ kind: "question" } & NeedsInput) | { kind: "aborted" }> {
  const logged = { call: id, tool: name, arguments: maskValue(args, scope.mask), origin: tool.origin };
  await scope.journal.record({ type: "started", ...logged, readOnly, parent });
  const context = openCallContext(scope, { id, name }, gate, onUnasked);
  const write = readOnly || tool.resumable ? undefined : writeSignal(scope.signal);
  const { signal } = write ?? scope;
  try {
    const { state } = scope.journal;
    const seen = () => seenIn(state, parent, scope.rootBegan);
    const approved = state.calls.get(id)?.question?.change;
    const wantsApp = !parent && !scope.delegator;
    const running = tool.call(args, { ...context, signal, resumed, seen, approved, sandboxed, wantsApp });
    // A tool with a log of its own is always waited for, so that it can close that log.
    const returned = await (tool.resumable ? running : unlessAborted(running, signal, ABORT_GRACE_MS));
    if (!returned) return { kind: "aborted" };
    return "content" in returned ? { kind: "result", result: returned } : { kind: "question", ...returned };
  } catch (error) {
    if (tool.resumable) throw error;
    if (signal.aborted) return { kind: "aborted" };
    return { kind: "result", result: errorResult(`${name} failed: ${messageOf(error)}`) };
  } finally {
    write?.release();
    await context.close();
  }
}

async function processResult(scope: CallScope, call: KnownCall, raw: ToolResult, note?: string): Promise<CallOutcome> {
  const clean = (result: ToolResult) => cleanResult(result, scope.mask, call.parent !== undefined);
  const given = clean(raw);
  const { tool, args } = call;
  const { session } = scope;
  const hooks = await runHooks(scope, { event: "afterTool", session, tool, arguments: args, result: given });
  const withheld =
    hooks.block === undefined ? undefined : errorResult(`The call ran, but a hook withheld its result: ${hooks.block}`);
  const replaced = withheld ?? hooks.result;
  const result = replaced ? clean({ ...given, structured: undefined, ...replaced, raw: undefined }) : given;
  if (withheld) result.app = undefined;
  // The model has seen nothing of a file whose text was withheld.
  if (withheld && call.readOnly) result.files = undefined;
  if (hooks.stop !== undefined) result.halt ??= { reason: "hook_stopped", message: hooks.stop };

  if (scope.signal.aborted && given.isError) {
    const outcome = interrupted(scope, call, textOf(result.content));
    return { ...outcome, result: { ...result, raw: undefined, content: outcome.result.content } };
  }
  const notes = [note, hooks.context].filter(Boolean).join("\n");
  return { kind: "finished", call, status: result.isError ? "error" : "ok", result, note: notes };
}
