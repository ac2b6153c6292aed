import { closeSync, mkdirSync, openSync, readSync, statSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { Command } from "commander";
import { resolvePath } from "../../../../config/paths.ts";
import { readSummary } from "../../../adapters/store/sessions.ts";
import { messageOf, UsageError } from "../../../base/errors.ts";
import { describeLeftOut } from "../../report/left-out.ts";
import { reportMask } from "../../report/mask.ts";
import { renderPage } from "../../report/page/index.ts";
import { readTimeline } from "../../report/read.ts";
import { withSubagents } from "../../report/timeline.ts";
import { addConfigFlag, positiveInteger } from "../run/flags.ts";
import { withSession } from "../sessions/find.ts";
import { print, report } from "../terminal.ts";

interface Options {
  config?: string;
  output?: string;
  part?: number;
}

export function define(command: Command): void {
  addConfigFlag(command)
    .argument("[id]", "a session's id, the start of it, or last (the default)")
    .option("-o, --output <file>", "where to write it, or - for stdout (default maitre-ID.html)")
    .option(
      "--part <number>",
      "which part of a session that is too long for one page (default the last)",
      positiveInteger,
    )
    .action(writeReport);
}

function writeReport(given: string | undefined, options: Options): Promise<void> {
  return withSession(given, { ...options, anyKind: true }, async ({ id, store }) => {
    const { configFile, workspace = "" } = (await readSummary(store, id)) ?? {};
    const configs = [configFile, options.config].flatMap((file) => (file ? [resolve(file)] : []));
    const mask = await reportMask(configs, { workspace, env: process.env });
    const story = await readTimeline(store, id, mask, { part: options.part });
    for (const { damage } of withSubagents(story)) {
      if (damage) report("warning", `${damage} The report shows what comes before.`);
    }
    for (const note of describeLeftOut(story)) report("warning", note);
    const page = renderPage(story);
    if (options.output === "-") return print(page);
    print(save(options.output ?? `maitre-${id}${story.part ? `-part-${story.part.number}` : ""}.html`, page));
  });
}

/** Like the log that it comes from, a new file is for its owner alone. */
function save(name: string, page: string): string {
  const file = resolvePath(process.cwd(), name, process.env);
  try {
    if (holdsOtherContent(file)) throw new Error("it exists, and is not an HTML page");
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, page, { mode: 0o600 });
    return file;
  } catch (error) {
    throw new UsageError(`Cannot write ${file}: ${messageOf(error)}. Name another file with -o.`);
  }
}

/** A slip in `-o` must not cost the user a file. An empty one, as `mktemp` makes, or a pipe has nothing to lose. */
function holdsOtherContent(file: string): boolean {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile() || stats.size === 0) return false;
  const start = Buffer.alloc(1024);
  const descriptor = openSync(file, "r");
  try {
    readSync(descriptor, start);
  } finally {
    closeSync(descriptor);
  }
  return !/^\s*<(!doctype\s+html|html)[\s>]/i.test(start.toString());
}
