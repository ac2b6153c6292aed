import { attempt } from "../../../../../../base/errors.ts";

/** A browser may refuse to store anything. The page then works until it is closed. */
export function readStored(key: string): string {
  return attempt(() => localStorage.getItem(`maitre ${key}`)) ?? "";
}

/** An empty text removes the item. */
export function writeStored(key: string, text: string): void {
  attempt(() => (text ? localStorage.setItem(`maitre ${key}`, text) : localStorage.removeItem(`maitre ${key}`)));
}
