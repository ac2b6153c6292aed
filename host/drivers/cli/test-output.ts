import { formatModel } from "../../../config/model.ts";
import { formatLocation } from "../../../config/read/source.ts";
import { escapeControls } from "../../base/escape-controls.ts";
import { formatCost } from "../describe.ts";
import { hasPassed, type Outcome, type Plan } from "../replay-tests/suite.ts";
import { describeFigures, failuresOf, figuresOf, notesOf } from "../replay-tests/summary.ts";
import { paint, print } from "./terminal.ts";

export function printOutcome(outcome: Outcome): void {
  const { test, trials } = outcome;
  const { stdout } = process;
  const verdict = hasPassed(outcome) ? paint("green", "pass", stdout) : paint("red", "FAIL", stdout);
  const aside = [formatLocation(test.at), describeFigures(figuresOf(trials))].filter(Boolean).join(" · ");
  const details = [...failuresOf(trials), ...notesOf(trials).map((note) => `note: ${note}`)];
  stdout.write(`${verdict}  ${escapeControls(test.name)}  ${paint("dim", escapeControls(`(${aside})`), stdout)}\n`);
  for (const detail of details) print(escapeControls(detail).replace(/^/gm, "      "));
}

export function printTotals(
  outcomes: Outcome[],
  { mode, repeat, config, flags }: Omit<Plan, "signal">,
  recordCommand: (files: string[]) => string,
): void {
  const trials = outcomes.flatMap((outcome) => outcome.trials);
  const figures = figuresOf(trials);
  const passed = outcomes.filter(hasPassed).length;
  const recorded = trials.filter(({ recording }) => recording).length;
  const spent = `${formatCost(figures.totalCost)} in all`;
  const how = { replay: ["replayed"], record: [`${recorded} recorded`, spent], live: ["live", spent] }[mode];
  const scripted = (flags.model ?? formatModel(config.model)).startsWith("script/") ? ["scripted model"] : [];
  const tally = `${passed} passed${passed < outcomes.length ? `, ${outcomes.length - passed} failed` : ""}`;
  print(`\n${[tally, ...(repeat > 1 ? [describeFigures(figures)] : []), ...how, ...scripted].join(" · ")}`);
  const stale = outcomes.filter((outcome) => outcome.trials.some(({ stale }) => stale));
  const files = [...new Set(stale.map(({ test }) => test.at.file))];
  if (files.length > 0) print(`To record the agent as it is now: ${recordCommand(files)}`);
}

export function toJson(outcomes: Outcome[], mode: Plan["mode"]) {
  const cases = outcomes.map(({ test: { name, at }, trials }) => ({
    name,
    file: at.file,
    line: at.line,
    ...figuresOf(trials),
    failures: failuresOf(trials),
    notes: notesOf(trials),
  }));
  return { mode, ...figuresOf(outcomes.flatMap(({ trials }) => trials)), cases };
}
