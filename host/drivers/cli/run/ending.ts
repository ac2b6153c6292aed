import type { Config } from "../../../../config/types.ts";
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
  if (denied.length > 0) report("warning", (await import("./denied.ts")).describeDenied(result, config));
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
