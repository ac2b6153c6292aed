import { LOOKING_PATTERN, type Mode } from "../../core/mode.ts";
import type { Verdict } from "../../core/policy.ts";
import type { Tool } from "../../core/tool.ts";
import { isShellRun } from "./judge.ts";
import type { LookingFinder, RuleInput } from "./rule-input.ts";
import type { Surroundings } from "./surroundings.ts";
import { builtinOf, type ToolPolicy } from "./tool-policy.ts";

/** One call, and the ways to ask the rules about it. */
export interface ModeInput {
  tool: Tool;
  policy: ToolPolicy;
  surroundings: Surroundings;
  /** Without `findLooking`, no command counts as one that only looks. */
  read(findLooking?: LookingFinder): RuleInput;
  judge(call: RuleInput): Promise<Verdict>;
}

const PLAN_REFUSAL =
  "The session is in plan mode, where only tools that read and simple commands that look may run. " +
  "To see a file, use a tool that reads or searches files, not a command. Change nothing: finish looking, and answer with your plan.";

/** The rules' verdict, as a mode changes it. No mode lifts a refusal, or an approval that a rule or a guard asks for. */
export async function verdictInMode(mode: Mode, input: ModeInput): Promise<Verdict> {
  const { tool, policy, surroundings } = input;
  const isCommand = isShellRun(tool, policy);
  const whyNot = mode === "auto" && isCommand && policy.server && (await surroundings.whyNoSandbox(policy.server));
  if (whyNot === undefined) return judgeForSandbox(input);

  const call = input.read(isCommand ? finderIn(surroundings) : undefined);
  const verdict = await input.judge(call);
  if (mode === "auto" && builtinOf(policy.server) === "web" && asksByDefault(verdict)) {
    return { verdict: "allow", rule: "mode: auto", reason: "In auto mode, the web server's tools run unasked." };
  }
  if (verdict.verdict === "deny" || tool.readOnly) return verdict;
  if (mode === "plan") {
    return isCommand && (await onlyLooks(call))
      ? verdict
      : { verdict: "deny", rule: "mode: plan", reason: PLAN_REFUSAL };
  }
  if (!asksByDefault(verdict)) return verdict;
  if (whyNot) return { ...verdict, reason: `Auto mode cannot run a command unasked, since ${whyNot}` };
  if (builtinOf(policy.server) !== "filesystem") return verdict;

  const { isWorkspaceEdit, mayOutdoUndo } = await import("./workspace-edit.ts");
  if (!(await isWorkspaceEdit(call, surroundings)) || (mode !== "auto" && mayOutdoUndo(call))) return verdict;
  if (mode === "ask") return { ...verdict, unaskedIn: "edit" };
  return {
    verdict: "allow",
    rule: `mode: ${mode}`,
    reason: `In ${mode} mode, changes inside the workspace run unasked.`,
  };
}

/**
 * A command in `auto` mode. One that a rule names runs as it would in any mode. One that only looks goes in the
 * sandbox too, since an earlier command may have made a repository whose config has git run a program.
 */
async function judgeForSandbox({ read, judge, surroundings }: ModeInput): Promise<Verdict> {
  // Hiding files is left to the sandbox, so that git is not asked about them outside it.
  const call = read(finderIn({ ...surroundings, hiddenTest: async () => undefined }));
  const verdict = await judge(call);
  if (verdict.verdict === "deny") return verdict;
  const outside = verdict.verdict === "allow" ? await judge(read()) : verdict;
  if (outside.verdict === "allow") return outside;
  if (call.args.outside_sandbox !== true && (verdict.verdict === "allow" || asksByDefault(verdict))) {
    const reason = "In auto mode, a command runs unasked in a sandbox with no network.";
    return { verdict: "allow", rule: "mode: auto", reason, sandboxed: true };
  }
  if (outside.verdict === "deny") return outside;
  return { ...outside, reason: `${outside.reason} It would run outside auto mode's sandbox.` };
}

export function asksByDefault({ verdict, rule }: Verdict): boolean {
  return verdict === "ask" && rule.startsWith("default: ");
}

function finderIn(surroundings: Surroundings): LookingFinder {
  return async (line, call) => (await import("./shell/looking.ts")).findLooking(line, call, surroundings);
}

export async function onlyLooks(call: RuleInput): Promise<boolean> {
  const items = (await call.read("command", "command"))?.items ?? [];
  return items.length > 0 && items.every(({ coveredBy }) => coveredBy(LOOKING_PATTERN));
}
