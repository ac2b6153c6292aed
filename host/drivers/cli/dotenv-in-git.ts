import { join } from "node:path";
import { repositoryRoot } from "../../../config/find.ts";
import { messageOf } from "../../base/errors.ts";
import { updateFile } from "../../base/replace-file.ts";
import { git } from "../install/files/git.ts";
import { withDotenvIgnored } from "../install/secrets.ts";
import { print, report } from "./terminal.ts";

/** git's answer about a folder's `.env`, which is empty for a no, and where there is no repository. */
function askGit(folder: string, words: string[]): Promise<string> {
  return git(["-c", "core.fsmonitor=false", ...words, "--", ".env"], folder).catch(() => "");
}

/** In a repository, has git ignore the folder's `.env`, since that is where the user is told to put a key. */
export async function ignoreDotenv(folder: string): Promise<void> {
  if (!repositoryRoot(folder) || (await askGit(folder, ["check-ignore", "--no-index"]))) return;
  const file = join(folder, ".gitignore");
  let isAdded = false;
  await updateFile(file, (current) => {
    const next = withDotenvIgnored(current, file);
    isAdded = next !== undefined;
    return next;
  }).then(
    () => isAdded && print(`Added .env to ${file}, so that a key there is not committed.`),
    (error: unknown) => report("warning", `Add .env to ${file} before you put a key there. ${messageOf(error)}`),
  );
}

export async function warnIfCommitted(folder: string): Promise<void> {
  const file = join(folder, ".env");
  if (await askGit(folder, ["ls-files"])) {
    report("warning", `git tracks ${file}, so a key there gets committed. To stop that: git rm --cached .env`);
  } else if (await askGit(folder, ["ls-files", "--others", "--exclude-standard"])) {
    report("warning", `git does not ignore ${file}, so a key there could be committed. Add .env to .gitignore.`);
  }
}
