import { quoteCommand } from "../../gate/rules/shell/word.ts";

/** A command for the user to copy. `flags` are options as the parser names them, such as the `config` that they gave. */
export function commandLine(words: string[], flags: Record<string, string | number | boolean | undefined>): string {
  const options = Object.entries(flags).flatMap(([name, value]) => {
    const flag = `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
    return value === undefined || value === false ? [] : value === true ? flag : [flag, String(value)];
  });
  return quoteCommand(["maitre", ...words, ...options]);
}
