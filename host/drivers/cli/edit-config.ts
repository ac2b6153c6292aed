import { lstatSync } from "node:fs";
import { dirname, join } from "node:path";
import { configIn, findConfig } from "../../../config/find.ts";
import { giveConsent } from "../../../config/trust/index.ts";
import { dotenvPowers, findPowers } from "../../../config/trust/powers.ts";
import { UsageError } from "../../base/errors.ts";
import type { JsonObject } from "../../base/json.ts";
import { replaceFile } from "../../base/replace-file.ts";
import { print, report } from "./terminal.ts";

/** The file that a run here would use. In place of the package's own, that is a new one in `folder`. */
export function fileToEdit(config: string | undefined, folder = process.cwd()): string {
  const { file, origin } = findConfig({ config, from: process.cwd(), env: process.env });
  return origin === "package" ? join(folder, "agent.yaml") : file;
}

/** Writes a new config, and trusts it: the user has just made it. */
export async function createConfig(file: string, text: string): Promise<void> {
  // A folder, such as a sandbox's placeholder, is no config to edit: replaceFile says what it is.
  if (lstatSync(file, { throwIfNoEntry: false })?.isDirectory() === false)
    throw new UsageError(`${file} already exists. Edit it, or move it away.`);
  replaceFile(file, text, { expected: null });
  reportCreated(file);
  await giveConsent(file, await findPowers(file, { [file]: text }), process.env);
}

/** Adds servers, in a new file if there is none. */
export async function addToConfig(file: string, servers: [name: string, server: JsonObject][]): Promise<void> {
  const { created } = await (await import("../../../config/edit/index.ts")).addServers(file, servers);
  if (created) reportCreated(file);
}

function reportCreated(file: string): void {
  print(`Created ${file}.`);
  if (file !== configIn(dirname(file))) return;
  for (const { lines } of dotenvPowers(dirname(file))) report("warning", `This folder's ${lines.join()}`);
}
