import { blockLines } from "../../../../config/edit/splice/layout.ts";
import { oneLine } from "../../../base/clip.ts";
import { escapeControls } from "../../../base/escape-controls.ts";
import type { Plan } from "../../install/types.ts";
import { print } from "../terminal.ts";
import { agree } from "./prompt.ts";

function showPlan({ name, version, description, files, servers, skills, commands, notes }: Plan): void {
  const written = Object.entries({ servers, skills, commands }).filter(
    ([, value]) => Object.keys(value ?? {}).length > 0,
  );
  const lines = [
    oneLine(`${name}${version ? ` ${version}` : ""}${description ? `: ${description}` : ""}`, 300),
    ...(files
      ? [`From ${files.from}${files.kind === "git" ? ` at ${files.commit}` : ""}, SHA-256 ${files.sha256}`]
      : []),
    "",
    ...blockLines(Object.fromEntries(written), "  ").map((line) => `  ${line}`),
    "",
    ...notes.map((note) => oneLine(note, 2000)),
  ];
  print(escapeControls(lines.join("\n")));
}

/** Shows what will run, and asks. Nothing of it has been started yet. */
export async function reviewPlan(plan: Plan, yes: boolean | undefined, signal: AbortSignal): Promise<void> {
  showPlan(plan);
  const runsProgram = Object.values(plan.servers).some(({ command }) => command);
  await agree(runsProgram ? "This runs a program with your rights. Go on?" : "Go on?", yes, signal);
}
