import type { Command } from "commander";
import { UsageError } from "../../../base/errors.ts";
import { quote } from "../../../gate/rules/shell/word.ts";
import { isOwnSite } from "../../../runtime/site.ts";
import { addConfigFlag } from "../run/flags.ts";
import { adviseOnFile, withSession } from "../sessions/find.ts";
import { stateFolderOf } from "../sessions/state-folders.ts";
import { confirm, isInteractive, print, readLine, report } from "../terminal.ts";
import { type UndoRequest, undo } from "../undo.ts";

interface Options {
  config?: string;
  redo?: boolean;
  force?: boolean;
  keep?: string[];
  only?: string[];
  yes?: boolean;
  dryRun?: boolean;
}

const collect = (path: string, all: string[] = []) => [...all, path];

export function define(command: Command): void {
  addConfigFlag(command)
    .argument("[id]", 'the session, or the start of its id; by default "last", the newest in this workspace')
    .option("--redo", "take the last undo back")
    .option("--only <path>", "restore only this file or folder; may be repeated", collect)
    .option("--force", "also restore the files that someone else has changed too")
    .option("--keep <path>", "a file or folder whose change is your own, and stays; may be repeated", collect)
    .option("-y, --yes", "do it without asking")
    .option("--dry-run", "only show what would change")
    .action((given: string | undefined, options: Options) =>
      withSession(
        given,
        options,
        async ({ id, store, place }) => {
          const { only = [] } = options;
          const spelling = { undo: `maitre undo ${id}`, redo: `maitre undo ${id} --redo` };
          const direction = options.redo ? "redo" : "undo";
          const { message, outcome } = await undo({
            store,
            stateFolder: stateFolderOf(place),
            ranElsewhere: (state) =>
              state.run.site !== undefined &&
              !isOwnSite({ state: place, workspace: state.session?.workspace ?? "" }, state),
            session: id,
            direction,
            force: options.force,
            keep: options.keep,
            only: only.map((name) => ({ name })),
            onlyFlag: "--only",
            spelling,
            again: [spelling[direction], ...only.map((name) => `--only ${quote(name)}`)].join(" "),
            adviceIfNothing: given ? undefined : "For an earlier session, give its id, which `maitre sessions` lists.",
            agree: (plan, question) => agree(plan, question, options),
            choose: isInteractive() && !options.yes && !options.dryRun ? choose : undefined,
          });
          const failed = outcome === "error";
          report(failed ? "error" : "info", message);
          if (failed) process.exitCode = 1;
        },
        adviseOnFile(given),
      ),
    );
}

const choose: UndoRequest["choose"] = async (plan, question, choices) => {
  if (plan) print(plan);
  report("info", [question, ...choices.map(({ key, label }) => `  ${key}  ${label}`)].join("\n"));
  const keys = choices.map(({ key }) => key);
  for (;;) {
    const typed = (await readLine(`[${keys.join("/")}] `))?.toLowerCase();
    if (!typed || keys.includes(typed)) return typed || undefined;
  }
};

async function agree(plan: string, question: string, { yes, dryRun }: Options): Promise<boolean> {
  print(plan);
  if (dryRun || yes) return !dryRun;
  if (!isInteractive())
    throw new UsageError("Nothing was changed: there is no terminal to ask on. To agree, add --yes.");
  return confirm(question);
}
