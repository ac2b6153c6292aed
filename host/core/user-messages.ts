import type { Entry, EntryOf } from "./entries.ts";
import { withoutBytes } from "./files.ts";

/** `lengthBefore` is how many entries the session had before it. What was logged to lead up to it does not count. */
export type UserMessage = EntryOf<"input"> & { lengthBefore: number };

export function isUserMessage(entry: Entry): entry is EntryOf<"input"> & { source: "user" } {
  return entry.type === "input" && entry.source === "user";
}

export async function userMessages(entries: AsyncIterable<Entry> | Iterable<Entry>): Promise<UserMessage[]> {
  const messages: UserMessage[] = [];
  let runs = 0;
  /** Where the run began, until it has a message or a reply. A message after that was sent during the run. */
  let runBegan: number | undefined;
  for await (const entry of entries) {
    // The first run's entry stays, since it alone has the session's flags.
    if (entry.type === "run") runBegan = runs++ === 0 ? entry.seq + 1 : entry.seq;
    if (isUserMessage(entry)) messages.push({ ...withoutBytes(entry), lengthBefore: runBegan ?? entry.seq });
    if (entry.type === "reply" || isUserMessage(entry)) runBegan = undefined;
  }
  return messages;
}
