import type { ServerConfig } from "../../../config/types.ts";

/** What the modes need to know of the machine, beyond a call's arguments. */
export interface Surroundings {
  /** Why `auto` mode cannot put this shell's commands in a sandbox, if it cannot. */
  whyNoSandbox(shell: ServerConfig): Promise<string | undefined>;
  /** A test for the absolute paths that a bundled filesystem server hides, or that `only` does, if any are hidden. */
  hiddenTest(only?: ServerConfig): Promise<((path: string) => boolean) | undefined>;
  /** The files and folders that tell git what to run. */
  gitControls(): Promise<string[]>;
  /** The files that `git diff` with these words would show, from the repository's root, or nothing if git fails. */
  filesInDiff(folder: string, words: string[]): Promise<string[] | undefined>;
}
