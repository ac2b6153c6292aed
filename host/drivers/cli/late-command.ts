import { Command } from "commander";
import { UsageError } from "../../base/errors.ts";
import { addRunFlags } from "./run/flags.ts";

/** How many of the arguments are a run's flags and their values, before any other word. */
function countLeadingFlags(args: string[]): number {
  const { options } = addRunFlags(new Command());
  const takesValue = (word?: string) =>
    options.some(({ long, short, required }) => required && [long, short].includes(word));
  let count = 0;
  while (/^--?\w/.test(args[count] ?? "")) count += takesValue(args[count]) ? 2 : 1;
  return count;
}

/** `maitre --config FILE tools` names its command late. After another flag, the word may be meant as a prompt. */
export function findLateCommand(args: string[], names: string[]): string[] | undefined {
  const count = countLeadingFlags(args);
  const [flags, rest] = [args.slice(0, count), args.slice(count)];
  if (!names.includes(rest[0] ?? "")) return undefined;
  if (flags.some((word) => word.startsWith("-") && !/^--(config|workspace)(=|$)/.test(word))) {
    throw new UsageError(
      `"${rest[0]}" is a command, so it comes before the flags. To use it as a prompt, start with: maitre run`,
    );
  }
  return rest.toSpliced(rest.includes("--") ? rest.indexOf("--") : rest.length, 0, ...flags);
}
