import type { Condition } from "../../../../config/types.ts";

export type Kind = NonNullable<Condition["kind"]>;
export type Pattern = Condition["patterns"][number];

/** `maybe` is for what is known only once the call runs, such as the value of a shell variable. */
export type Match = "no" | "maybe" | "yes";

/** One argument, understood as its kind. What is in doubt counts against it both ways: it is hit, and not covered. */
export interface Reading {
  /** For `allow`, each must be covered: the entries of a list, the commands of a line. */
  items: { coveredBy(pattern: Pattern): boolean }[];
  /** For `deny` and `ask`. */
  hitBy(pattern: Pattern): Match;
  /** Patterns that cover this value and nothing else, if there are any. */
  exact?: Pattern[];
  /** Wider ones that are more use in a grant. */
  useful?: Pattern[];
  /** Why it cannot be judged. */
  doubt?: string;
}

const PATH_WORD = /^(paths?|files?|dirs?|director(y|ies)|cwds?|sources?|destinations?)$/;

export function inferKind(argument: string): Kind {
  const last = wordsOf(argument).at(-1) ?? "";
  if (PATH_WORD.test(last)) return "path";
  if (/^ur[li]s?$/.test(last)) return "url";
  return /^(command|cmd)$/i.test(argument) ? "command" : "text";
}

export function kindOf(condition: Condition): Kind {
  return condition.kind ?? inferKind(condition.argument);
}

/** The lower-case words of a name in any style: `filePath`, `output_dir`, `baseURL`. */
export function wordsOf(name: string): string[] {
  return name
    .replace(/([a-z\d])([A-Z])/g, "$1 $2")
    .toLowerCase()
    .split(/[^a-z\d]+/)
    .filter(Boolean);
}

export function anyOf(matches: Match[]): Match {
  if (matches.includes("yes")) return "yes";
  return matches.includes("maybe") ? "maybe" : "no";
}

export function allOf(matches: Match[]): Match {
  if (matches.includes("no")) return "no";
  return matches.includes("maybe") ? "maybe" : "yes";
}

export function unreadable(doubt: string): Reading {
  return { items: [{ coveredBy: () => false }], hitBy: () => "maybe", doubt };
}

/** The entries of a list, as one reading. */
export function merge(readings: Reading[]): Reading {
  const complete = readings.every((reading) => reading.exact);
  return {
    items: readings.flatMap((reading) => reading.items),
    hitBy: (pattern) => anyOf(readings.map((reading) => reading.hitBy(pattern))),
    exact: complete ? readings.flatMap((reading) => reading.exact ?? []) : undefined,
    useful: complete ? readings.flatMap((reading) => reading.useful ?? reading.exact ?? []) : undefined,
    doubt: readings.find((reading) => reading.doubt)?.doubt,
  };
}
