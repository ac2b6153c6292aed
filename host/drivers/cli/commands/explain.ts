import { type Command, Option } from "commander";
import { formatRule } from "../../../../config/edit/rule-text.ts";
import { stringifyJson } from "../../../base/json.ts";
import { pathWithin } from "../../../base/paths.ts";
import { maskValue } from "../../../base/secrets.ts";
import { MODES, type Mode } from "../../../core/mode.ts";
import type { Verdict } from "../../../core/policy.ts";
import { ARGUMENTS_HELP, fitArguments, parseCallArguments } from "../call-arguments.ts";
import { addConfigFlag } from "../run/flags.ts";
import { print } from "../terminal.ts";
import { withTools } from "../with-host.ts";

type Explanation = Omit<Verdict, "grant" | "always"> & { grant?: string };
type Options = { config?: string; readOnly?: boolean; mode?: Mode; json?: boolean };

export function define(command: Command): void {
  addConfigFlag(command)
    .argument("<tool>", "its name, such as shell__run")
    .argument("[arguments...]", ARGUMENTS_HELP)
    .option("--read-only", "judge it as a read-only run would")
    .addOption(new Option("--mode <mode>", "judge it as a run in this mode would").choices(MODES))
    .option("--json", "print { verdict, rule, file, line, reason, grant, labels, askedByFlow }")
    .addHelpText("after", "\nNeither the call nor any hook is run. The exit code is 0 whatever the verdict.")
    .action((name: string, words: string[], options: Options) => {
      const typed = parseCallArguments(words);
      return withTools(options, async (host) => {
        const { readOnly, mode } = options;
        const args = fitArguments(typed, (await host.catalog({ readOnly, mode })).tools.get(name));
        const { grant, always, prefix, unaskedIn, ...verdict } = await host.explain(name, args, { readOnly, mode });
        const explanation: Explanation = { ...verdict, grant: grant && always ? formatRule(grant.rule) : undefined };
        const masked = maskValue(explanation, host.mask);
        print(options.json ? stringifyJson(masked) : describe(masked, host.config.workspace));
      });
    });
}

function describe(explanation: Explanation, workspace: string): string {
  const { verdict, rule, file, line, reason, grant, labels, askedByFlow } = explanation;
  return [
    verdict,
    `rule:   ${rule}`,
    ...(file ? [`from:   ${pathWithin(workspace, file) ?? file}:${line}`] : []),
    `reason: ${reason}`,
    ...(grant ? [`allow:  ${grant}`] : []),
    ...(labels ? [`labels: ${labels.join(", ") || "none"}`] : []),
    ...(askedByFlow ? ["flow:   it can need approval once a session has read both untrusted and private results"] : []),
  ].join("\n");
}
