import { MASK } from "../base/secrets.ts";
import { textOf } from "./content.ts";
import { isScriptsRead } from "./past-calls.ts";
import { lastRound, type State } from "./state.ts";
import type { Seen } from "./tool.ts";

/**
 * What the model had been shown when it made a call. `parent` is the script that made it, if one did, and `since` is
 * when the work began.
 */
export function seenIn(state: State, parent: string | undefined, since = state.session?.at): Seen {
  // A reply's calls were all written before the model saw the result of any.
  const siblings = new Set(parent ? [] : lastRound(state)?.calls.map((call) => call.state));
  const results = [...state.calls.values()]
    .filter((call) => !(call.started?.readOnly && siblings.has(call)))
    .flatMap((call) => call.finished ?? [])
    .sort((a, b) => a.seq - b.seq);
  const files = new Map([...state.past.files].map(([path, { version }]) => [path, version]));
  for (const result of results) {
    if (result.parent !== parent && isScriptsRead(state.calls.get(result.call))) continue;
    for (const [path, version] of Object.entries(result.files ?? {})) {
      if (result.seq > (state.past.files.get(path)?.seq ?? -1)) files.set(path, version);
    }
  }
  return { since, files, masked: state.past.masked || results.some(({ masked }) => masked) || hasMaskedInput(state) };
}

/** Whether `[secret]` is in an attachment, a memory file or a subagent's task. One that the user typed is a word. */
function hasMaskedInput({ history, session }: State): boolean {
  return history.some((item) => {
    if (item.type !== "input") return false;
    return textOf(item.parts.slice(item.source === "user" && !session?.parent ? 1 : 0)).includes(MASK);
  });
}
