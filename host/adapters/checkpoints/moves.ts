import type { Change } from "./diff.ts";

/** Gives a function that finds where the content that a change replaced went in the same call, as by a move. */
export function traceMoves(changes: Change[]): (departure: Change) => Change[] {
  const byBlob = new Map<string | undefined, Change[]>();
  const byOrigin = new Map(changes.flatMap((one) => (one.movedFrom ? [[`${one.from} ${one.movedFrom}`, one]] : [])));
  for (const change of changes) {
    const { blob, size } = change.after ?? {};
    if (!blob || size === 0 || blob === change.before?.blob) continue;
    if (!byBlob.get(blob)?.push(change)) byBlob.set(blob, [change]);
  }
  return ({ path, before, from, to }) => {
    const edited = byOrigin.get(`${from} ${path}`);
    if (edited) return [edited];
    return (
      byBlob.get(before?.blob)?.filter((other) => other.path !== path && other.from <= to && other.to >= from) ?? []
    );
  };
}
