import { isDeepStrictEqual } from "node:util";
import { formatRule } from "../../config/rule-text.ts";
import type { JsonObject } from "../core/content.ts";
import type { DecisionFact } from "../core/entries.ts";
import type { Verdict } from "../core/policy.ts";
import type { Approval } from "../core/question.ts";
import { maskValue } from "../core/secrets.ts";
import { type Answered, ask } from "./ask.ts";
import { consult } from "./consult.ts";
import { type Outcome, refusal } from "./finish.ts";
import type { KnownCall, Scope } from "./scope.ts";
import { validateArguments } from "./validate.ts";

/** A call that may run, with the arguments that it runs with. */
export interface Admitted {
  call: KnownCall;
  /** The hooks' note for the model. */
  note?: string;
}

export interface Judged {
  call: KnownCall;
  verdict: Verdict;
}

/** Validates a call and asks the rules. It changes nothing, so it also serves to look ahead. */
export async function judge(scope: Scope, given: KnownCall): Promise<Judged | Outcome> {
  const { tool } = given;
  const valid = await validateArguments(tool.inputSchema, given.args);
  // A tool that is never allowed is refused as such, rather than have the model correct its arguments.
  if (typeof valid === "string" && scope.rules.outlook(tool) !== "deny") return refusal(given, "invalid", valid);
  const args = typeof valid === "string" ? given.args : (tool.restore?.(valid) ?? valid);
  return judgeAs(scope, given, args);
}

async function judgeAs(scope: Scope, call: KnownCall, args: JsonObject): Promise<Judged> {
  return { call: { ...call, args }, verdict: await scope.rules.judge(call.tool, args, scope.approvals.grants()) };
}

/** Takes a judged call past the hooks and its approval. It gives nothing while an approval is outstanding. */
export async function admit(scope: Scope, first: Judged): Promise<Admitted | Outcome | undefined> {
  if (first.verdict.verdict === "deny") return denyByRule(scope, first);
  const { tool, args } = first.call;
  const hooks = await consult(scope, { event: "beforeTool", session: scope.session, tool, arguments: args });
  if (scope.signal.aborted) return undefined;
  const objection = hooks.block ?? hooks.stop;
  if (objection !== undefined) {
    await decide(scope, first, "deny", "hook");
    const halt = hooks.stop === undefined ? undefined : ({ reason: "hook_stopped", message: hooks.stop } as const);
    return refusal(first.call, "denied", `A hook blocked this call: ${objection}`, halt);
  }

  const judged = hooks.arguments ? await judgeRewritten(scope, first.call, hooks.arguments) : first;
  if ("status" in judged) return judged;
  if (judged.verdict.verdict === "deny") return denyByRule(scope, judged);
  const earlier = earlierAnswer(scope, judged.call);
  const needsApproval = judged.verdict.verdict === "ask";
  const answered = earlier ?? (needsApproval ? await askApproval(scope, judged) : undefined);
  if (needsApproval && !answered) return undefined;
  if (answered && !answered.answer.accept) return denyByAnswer(scope, judged, answered);
  // While the person thought it over, a path may have come to lead somewhere else.
  const now = answered?.by === "user" ? await judgeAs(scope, judged.call, judged.call.args) : judged;
  if (now.verdict.verdict === "deny") return denyByRule(scope, now);
  await decide(scope, judged, "allow", answered?.by ?? "rule");
  return { call: judged.call, note: hooks.context };
}

/** For a call that was admitted before, and then waited for the answer to a question of its own. */
export async function readmit(scope: Scope, call: KnownCall, args: JsonObject): Promise<Admitted | Outcome> {
  const judged = await judgeAs(scope, call, args);
  return judged.verdict.verdict === "deny" ? denyByRule(scope, judged) : { call: judged.call };
}

async function judgeRewritten(scope: Scope, call: KnownCall, rewritten: JsonObject): Promise<Judged | Outcome> {
  // Hooks use the server's own keys. Where those were renamed for the model, only the server can validate them.
  const args = call.tool.restore ? rewritten : await validateArguments(call.tool.inputSchema, rewritten);
  if (typeof args !== "string") return judgeAs(scope, call, args);
  return refusal(call, "invalid", `A hook rewrote the arguments, and the call did not run. ${args}`);
}

/** An answer that came while the call waited. A yes holds only for the very arguments that were shown. */
export function earlierAnswer(scope: Scope, call: KnownCall): Answered | undefined {
  const { question: asked, answer } = scope.journal.state.calls.get(call.id) ?? {};
  if (!answer || asked?.question.kind !== "approval") return undefined;
  const shown = isDeepStrictEqual(asked.question.arguments, maskValue(call.args, scope.mask));
  return shown || !answer.answer.accept ? answer : undefined;
}

export function askApproval(scope: Scope, { call, verdict }: Judged): Promise<Answered | undefined> {
  const { reason, grant, always = false } = verdict;
  const approval: Approval = { kind: "approval", tool: call.name, arguments: call.args, reason, grant, always };
  return ask(scope, { type: "question", call: call.id, question: maskValue(approval, scope.mask) }, !call.parent);
}

async function denyByRule(scope: Scope, judged: Judged): Promise<Outcome> {
  await decide(scope, judged, "deny", "rule");
  return refusal(judged.call, "denied", `Denied. ${judged.verdict.reason}`);
}

async function denyByAnswer(scope: Scope, judged: Judged, { answer, by }: Answered): Promise<Outcome> {
  const { call, verdict } = judged;
  await decide(scope, judged, "deny", by);
  if (by === "user") {
    const reason = !answer.accept && answer.reason ? `, and said: ${answer.reason}` : ". Do not try it another way.";
    return refusal(call, "denied", `The user declined this call${reason}`);
  }
  const message = `${call.name} needs approval. ${verdict.reason}`;
  const halt = scope.approvals.onAsk === "fail" ? ({ reason: "denied", message } as const) : undefined;
  const text = `This call was refused: it needs approval, and nobody can give that now. ${verdict.reason}`;
  const { grant, always } = verdict;
  const remedy = grant && always ? `servers.${grant.server}.allow: ${formatRule(grant.rule)}` : undefined;
  return { ...refusal(call, "denied", `${text} Go on without it, or say what you need.`, halt), remedy };
}

function decide(scope: Scope, judged: Judged, verdict: DecisionFact["verdict"], by: DecisionFact["by"]): Promise<void> {
  const { id, name, args } = judged.call;
  const { rule, line } = by === "hook" ? { rule: undefined, line: undefined } : judged.verdict;
  const fact: DecisionFact = { type: "decision", call: id, tool: name, arguments: args, verdict, by, rule, line };
  return scope.journal.record(maskValue(fact, scope.mask));
}
