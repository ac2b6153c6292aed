/** A path that an undo does not restore. */
export interface Leftover {
  /** Only a `contested` one can be forced. One that is merely `ignored` does not make the undo a failure. */
  kind: "contested" | "lost" | "ignored";
  path: string;
  why: string;
}

export interface Shortfall {
  leftovers: Leftover[];
  gaps: string[];
}

/** Each path and each gap is named once. */
export function joinShortfalls(...some: (Shortfall | undefined)[]): Shortfall {
  const leftovers = new Map(some.flatMap((one) => one?.leftovers ?? []).map((one) => [one.path, one]));
  return { leftovers: [...leftovers.values()], gaps: [...new Set(some.flatMap((one) => one?.gaps ?? []))] };
}
