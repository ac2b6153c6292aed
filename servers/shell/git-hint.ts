const STOPPED =
  /^(?:error: (.+): (?:can only add regular files|unsupported file type)|(?:error|warning): (?:unable to unlink(?: old)?|failed to remove) '?(.+?)'?: (?:Device or resource busy|Read-only file system))/m;

/** What to add to a sandboxed command's output, if git has stopped at a file that the sandbox protects. */
export function gitHint(output: string): string {
  const [, hidden, guarded] = STOPPED.exec(output) ?? [];
  if (!hidden && !guarded) return "";
  const cause = hidden
    ? `hides ${hidden} from git`
    : `keeps git from changing ${guarded}. Git may have done the rest, so see git status and git stash list`;
  return `\n[The sandbox ${cause}. Give git only the paths that it needs, or ask to run this outside the sandbox.]`;
}
