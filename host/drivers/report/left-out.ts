import { count } from "../../base/units.ts";
import { describeSpend } from "../describe.ts";
import { type SessionTimeline, withSubagents } from "./timeline.ts";

/** What a report of a large session leaves out, and how to see it. */
export function describeLeftOut(root: SessionTimeline): string[] {
  const { id, part, turns, cutTo } = root;
  const notes: string[] = [];
  if (part) {
    const [first, last] = [turns[0], turns.at(-1)];
    const shown = first && last ? `, with turns ${first.number} to ${last.number}` : "";
    notes.push(
      `The session is long, so this is part ${part.number} of ${part.of}${shown}, and its figures are of this part alone. ` +
        `The whole has ${count(part.turns, "turn")}: ${describeSpend(part.spend)}. For another part: maitre report ${id} --part ${part.number > 1 ? part.number - 1 : 2}`,
    );
  }
  if (cutTo) {
    notes.push(
      `The session is large, so its longest texts show only their two ends, ${cutTo} bytes in all. ` +
        `For all of them: maitre sessions show ${id} --json`,
    );
  }
  const children = withSubagents(root).flatMap(({ calls }) => calls.flatMap((call) => call.childLeftOut ?? []));
  if (children.length > 0) {
    notes.push(
      `The page has no room for the turns and calls of ${count(children.length, "subagent")}. ` +
        `Each has a report of its own, such as: maitre report ${children[0]}`,
    );
  }
  return notes;
}
