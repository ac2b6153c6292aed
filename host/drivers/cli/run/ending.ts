import type { Config, ServerConfig } from "../../../../config/types.ts";
import { packagePath } from "../../../base/package.ts";
import { pathWithin } from "../../../base/paths.ts";
import { count } from "../../../base/units.ts";
import type { StopReason } from "../../../core/entries.ts";
import type { RunResult } from "../../../core/events.ts";
import { costLine } from "../../describe.ts";
import { paint, report } from "../terminal.ts";

export const EXIT_CODES: Record<StopReason, number> = {
  completed: 0,
  error: 1,
  server_failed: 3,
  max_turns: 4,
  max_cost: 4,
  max_tokens: 4,
  max_time: 4,
  stuck: 4,
  context_full: 4,
  output_cut: 4,
  waiting: 5,
  hook_stopped: 6,
  refused: 6,
  denied: 6,
  interrupted: 130,
};

/** The last lines on stderr: what the run cost, why it stopped, and what the user can do next. */
export async function reportEnding(result: RunResult, quiet: boolean, config: Config): Promise<void> {
  const { stop, session, error, denied } = result;
  // Without an id, the hint to resume would take up the newest other session.
  if (!session) return report("error", error ?? "The run could not begin.");
  if (!quiet) process.stderr.write(`${paint("dim", costLine(result))}\n`);
  if (stop === "waiting") await reportPending(result, config);
  else if (stop !== "completed") {
    // On the first line, since the last may be a command to copy.
    report(stop === "interrupted" ? "info" : "error", error?.replace(/$/m, ` (${stop})`) ?? "Interrupted.");
    if (![3, 6].includes(EXIT_CODES[stop])) report("info", `To carry on: maitre resume ${session}`);
  }
  if (stop === "denied") {
    report(
      "info",
      `To try again with approval: maitre resume ${session} --yes\nTo accept such refusals, pass --on-ask deny.`,
    );
  }
  if (denied.length > 0) report("warning", describeDenied(result, config));
}

async function reportPending({ session, pending }: RunResult, config: Config): Promise<void> {
  const { showCall } = await import("../ask.ts");
  report("info", "Waiting for an answer:");
  for (const { call, question } of pending) {
    if (question.kind === "approval") {
      report("info", `${call}: ${question.tool}. ${question.reason}`);
      process.stderr.write(`${await showCall(question, config)}\n`);
    } else {
      const detail = question.kind === "url" ? question.url : JSON.stringify(question.schema);
      report("info", `${call}: ${question.server} asks: ${question.message} ${detail}`);
    }
  }
  const form = pending.some(({ question }) => question.kind === "form") ? " --answer JSON" : "";
  report(
    "info",
    `To agree: maitre approve ${session}${form}\nTo refuse: maitre approve ${session} --deny "the reason"`,
  );
}

function describeDenied({ denied, session }: RunResult, config: Config): string {
  const tools = [...new Set(denied.map(({ tool }) => tool))];
  const remedies = [...new Set(denied.flatMap(({ remedy }) => remedy ?? []))];
  const summary = `${count(denied.length, "call")} ${denied.length === 1 ? "was" : "were"} refused: ${tools.join(", ")}.`;
  const why = `${summary} To see why: maitre sessions show ${session}`;
  const lines = config.servers.flatMap((server) => remedyLines(server, remedies));
  if (lines.length === 0) return why;
  const { file = "agent.yaml", workspace } = config;
  const edit =
    file === packagePath("agent.yaml")
      ? "run `maitre init` and add this to its agent.yaml"
      : `add this to ${pathWithin(workspace, file) ?? file}`;
  return [why, `To allow what needed approval, pass --yes or ${edit}:`, "servers:", ...lines].join("\n");
}

/** The remedies that are for one server, as the YAML to put in its entry. */
function remedyLines({ name, rules }: ServerConfig, remedies: string[]): string[] {
  const prefix = `servers.${name}.allow: `;
  const own = remedies.filter((remedy) => remedy.startsWith(prefix));
  if (own.length === 0) return [];
  return [
    `  ${name}:`,
    "    allow:",
    ...own.map((remedy) => `      - ${remedy.slice(prefix.length)}`),
    ...(rules.allow || rules.default ? [] : ["    default: auto # without this, an allow list denies all else"]),
  ];
}
