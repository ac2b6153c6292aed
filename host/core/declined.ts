import type { EntryOf } from "./entries.ts";

/** A no from someone who was asked. */
export interface Declined {
  by: "user" | "client";
  reason?: string;
}

export function declinedIn(given: Pick<EntryOf<"answer">, "answer" | "by"> | undefined): Declined | undefined {
  if (!given || given.answer.accept || (given.by !== "user" && given.by !== "client")) return undefined;
  return { by: given.by, reason: given.answer.reason };
}

/** As "user declined this call, and said: …", to follow "the". Only a person's reason is quoted as their words. */
export function describeDeclined({ by, reason }: Declined, what: string): string {
  const why = by === "user" ? `, and said: ${reason}` : ` (${reason})`;
  return `${by} declined ${what}${reason ? why : ""}`;
}
