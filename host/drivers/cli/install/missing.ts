import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { findConfig } from "../../../../config/find.ts";
import { attempt } from "../../../base/errors.ts";
import { filesPath } from "../../install/files/paths.ts";
import { findInstalled } from "../../install/record.ts";
import { commandLine } from "../command-line.ts";
import { report } from "../terminal.ts";

/** After a clone or a pull, the config may name bundles and plugins that have not been fetched. */
export function warnOfMissingFiles(file: string): void {
  const isFound = findConfig({ from: process.cwd(), env: process.env }).file === file;
  const fetch = commandLine(["install"], { config: !isFound && file });
  for (const [name, { files }] of attempt(() => findInstalled(file)) ?? []) {
    if (files && !existsSync(join(dirname(file), filesPath(name, files))))
      report("warning", `The files of "${name}" are not here yet. To fetch them, run: ${fetch}`);
  }
}
