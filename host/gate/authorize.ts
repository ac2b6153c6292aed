import { isDeepStrictEqual } from "node:util";
import { formatRule } from "../../config/edit/rule-text.ts";
import type { JsonObject } from "../base/json.ts";
import { MASK, maskValue } from "../base/secrets.ts";
import { declinedIn, describeDeclined } from "../core/declined.ts";
import type { DecisionEntry } from "../core/entries.ts";
import type { Verdict } from "../core/policy.ts";
import type { Approval } from "../core/question.ts";
import { seenIn } from "../core/seen.ts";
import type { Precheck } from "../core/tool.ts";
import { type Answered, type AskResult, ask } from "./ask.ts";
import type { Call, CallScope, KnownCall, Suspended } from "./call-scope.ts";
import { type CallOutcome, refusal } from "./finish.ts";
import { viewFlow } from "./flow/intake.ts";
import { runHooks } from "./run-hooks.ts";
import { interrupted } from "./unfinished-calls.ts";
import { validateArguments } from "./validate.ts";

/** A call that may run, with the arguments that it runs with. */
export interface AuthorizedCall {
  kind: "authorized";
  call: KnownCall;
  /** The hooks' note for the model. */
  note?: string;
}

/** A call with valid arguments, and what the rules say of it. */
interface JudgedCall {
  kind: "judged";
  call: KnownCall;
  verdict: Verdict;
}

/** Validates a call and asks the rules. It changes nothing, so it also serves to look ahead. */
export async function judgeCall(scope: CallScope, given: KnownCall): Promise<JudgedCall | CallOutcome> {
  const { tool } = given;
  const valid = await validateArguments(tool.inputSchema, given.args);
  // A tool that is never allowed is refused as such, rather than have the model correct its arguments.
  if (typeof valid === "string" && scope.rules.toolVerdict(tool) !== "deny") return refusal(given, "invalid", valid);
  const args = typeof valid === "string" ? given.args : (tool.restore?.(valid) ?? valid);
  return judgeArguments(scope, given, args);
}

async function judgeArguments(scope: CallScope, call: KnownCall, args: JsonObject): Promise<JudgedCall> {
  const verdict = await scope.rules.judge(call.tool, args, scope.approvals.grants(), viewFlow(scope));
  return { kind: "judged", call: { ...call, args, sandboxed: verdict.sandboxed, labels: verdict.labels }, verdict };
}

/** Takes a judged call past the hooks and its approval. */
export async function authorizeCall(
  scope: CallScope,
  first: JudgedCall,
): Promise<AuthorizedCall | CallOutcome | Suspended> {
  if (first.verdict.verdict === "deny") return denyByRule(scope, first);
  const judged = await passHooks(scope, first);
  if (judged.kind !== "judged") return judged;
  let answered = earlierAnswer(scope, judged.call);
  if (!answered && judged.verdict.verdict === "ask") {
    const checked = await precheck(scope, judged.call);
    if (checked?.kind === "fault") return refusal(judged.call, "invalid", checked.message);
    const asked = await askApproval(scope, judged, checked);
    if (asked.kind !== "answered") return asked;
    answered = asked;
  }
  if (answered && !answered.answer.accept) return denyByAnswer(scope, judged, answered);
  // While the person thought it over, a path may have come to lead somewhere else.
  const now = answered?.by === "user" ? await judgeArguments(scope, judged.call, judged.call.args) : judged;
  if (now.verdict.verdict === "deny") return denyByRule(scope, now);
  await recordDecision(scope, judged, "allow", answered?.by ?? "rule");
  return { kind: "authorized", call: judged.call, note: judged.note };
}

/** For a call that was authorized before, and then waited for the answer to a question of its own. */
export async function reauthorizeCall(
  scope: CallScope,
  call: KnownCall,
  logged: JsonObject,
): Promise<AuthorizedCall | CallOutcome> {
  const isMasked = JSON.stringify(logged).includes(MASK);
  const judged = await (isMasked ? judgeCall(scope, call) : judgeArguments(scope, call, logged));
  if (judged.kind === "finished") return judged;
  if (judged.verdict.verdict === "deny") return denyByRule(scope, judged);
  if (!isMasked) return { kind: "authorized", call: judged.call };
  // The log keeps no secret, so the hooks have to add theirs again.
  const hooked = await passHooks(scope, judged);
  if (hooked.kind === "aborted") return interrupted(scope, call);
  if (hooked.kind === "finished") return hooked;
  if (isDeepStrictEqual(maskValue(hooked.call.args, scope.mask), logged))
    return { kind: "authorized", call: hooked.call };
  const text = "A hook has rewritten this call in another way since it asked its question, so the answer was not sent.";
  const advice = "It may have had effects before it asked: check before you make it again.";
  return refusal(call, "interrupted", `${text} ${advice}`);
}

async function precheck(scope: CallScope, { tool, args, parent }: KnownCall): Promise<Precheck | undefined> {
  // Under `--yes` nobody is shown anything, and the call meets the same checks as it runs.
  if (scope.approvals.onAsk === "allow") return undefined;
  return tool.check?.(args, () => seenIn(scope.journal.state, parent, scope.rootBegan));
}

/**
 * A waiting call is asked anew whenever its run goes on. If people have been told that its change will not go in,
 * that must hold. This is for before the reply's other calls run, since what they change is no news.
 */
export async function markOutdated(scope: CallScope, call: Call): Promise<Call> {
  const { question: asked } = scope.journal.state.calls.get(call.id) ?? {};
  if (!call.tool || scope.approvals.onAsk !== "wait" || asked?.question.kind !== "approval") return call;
  if (asked.change === undefined) return call;
  const now = await precheck(scope, { ...call, args: asked.question.arguments });
  return now?.kind === "fine" && now.change === asked.change ? call : { ...call, outdatedChange: asked.change };
}

async function passHooks(
  scope: CallScope,
  first: JudgedCall,
): Promise<(JudgedCall & { note?: string }) | CallOutcome | { kind: "aborted" }> {
  const { tool, args } = first.call;
  const hooks = await runHooks(scope, { event: "beforeTool", session: scope.session, tool, arguments: args });
  if (scope.signal.aborted) return { kind: "aborted" };
  const objection = hooks.block ?? hooks.stop;
  if (objection !== undefined) {
    await recordDecision(scope, first, "deny", "hook");
    const halt = hooks.stop === undefined ? undefined : ({ reason: "hook_stopped", message: hooks.stop } as const);
    return refusal(first.call, "denied", `A hook blocked this call: ${objection}`, halt);
  }

  const judged = hooks.arguments ? await judgeRewritten(scope, first.call, hooks.arguments) : first;
  if (judged.kind === "finished") return judged;
  if (judged.verdict.verdict === "deny") return denyByRule(scope, judged);
  return { ...judged, note: hooks.context };
}

async function judgeRewritten(
  scope: CallScope,
  call: KnownCall,
  rewritten: JsonObject,
): Promise<JudgedCall | CallOutcome> {
  // Hooks use the server's own keys. Where those were renamed for the model, only the server can validate them.
  const args = call.tool.restore ? rewritten : await validateArguments(call.tool.inputSchema, rewritten);
  if (typeof args !== "string") return judgeArguments(scope, call, args);
  return refusal(call, "invalid", `A hook rewrote the arguments, and the call did not run. ${args}`);
}

/** An answer that came while the call waited. A yes holds only for the very arguments that were shown. */
export function earlierAnswer(scope: CallScope, call: KnownCall): Answered | undefined {
  const { question: asked, answer } = scope.journal.state.calls.get(call.id) ?? {};
  if (!answer || asked?.question.kind !== "approval") return undefined;
  const shown = isDeepStrictEqual(asked.question.arguments, maskValue(call.args, scope.mask));
  return shown || !answer.answer.accept ? answer : undefined;
}

export async function askApproval(
  scope: CallScope,
  { call, verdict }: JudgedCall,
  given?: Precheck,
): Promise<AskResult> {
  const checked = given ?? (await precheck(scope, call));
  const change = call.outdatedChange ?? (checked?.kind === "fine" ? checked.change : undefined);
  // A rule with a secret in it would be logged, and then saved, masked.
  const [grant, prefix] = [verdict.grant, verdict.prefix].map((offer) =>
    isDeepStrictEqual(maskValue(offer, scope.mask), maskValue(offer, String)) ? offer : undefined,
  );
  const { reason, unaskedIn } = verdict;
  const offers = { grant, always: grant !== undefined && verdict.always === true, prefix, unaskedIn };
  const approval: Approval = { kind: "approval", tool: call.name, arguments: call.args, reason, ...offers };
  const question = maskValue(approval, scope.mask);
  return ask(scope, { type: "question", call: call.id, question, change }, !call.parent);
}

async function denyByRule(scope: CallScope, judged: JudgedCall): Promise<CallOutcome> {
  await recordDecision(scope, judged, "deny", "rule");
  return refusal(judged.call, "denied", `Denied. ${judged.verdict.reason}`);
}

async function denyByAnswer(scope: CallScope, judged: JudgedCall, { answer, by }: Answered): Promise<CallOutcome> {
  const { call, verdict } = judged;
  await recordDecision(scope, judged, "deny", by);
  const declined = declinedIn({ answer, by });
  if (declined) {
    const advice = by === "user" && declined.reason ? "" : ". Do not try it another way.";
    return refusal(call, "denied", `The ${describeDeclined(declined, "this call")}${advice}`);
  }
  const message = `${call.name} needs approval. ${verdict.reason}`;
  const halt = scope.approvals.onAsk === "fail" ? ({ reason: "denied", message } as const) : undefined;
  const why = [verdict.reason, verdict.instead].filter(Boolean).join(" ");
  const text = `This call was refused: it needs approval, and nobody can give that now. ${why}`;
  const { grant, always } = verdict;
  const remedy = grant && always ? `servers.${grant.server}.allow: ${formatRule(grant.rule)}` : undefined;
  return { ...refusal(call, "denied", `${text} Go on without it, or say what you need.`, halt), remedy };
}

function recordDecision(
  scope: CallScope,
  judged: JudgedCall,
  verdict: DecisionEntry["verdict"],
  by: DecisionEntry["by"],
): Promise<void> {
  const { id, name, args } = judged.call;
  const { rule, line } = by === "hook" ? { rule: undefined, line: undefined } : judged.verdict;
  const entry: DecisionEntry = { type: "decision", call: id, tool: name, arguments: args, verdict, by, rule, line };
  return scope.journal.record(maskValue(entry, scope.mask));
}
