import { InvalidArgumentError } from "commander";
import { parseDuration } from "../../../base/duration.ts";

const DAY_MS = 86_400_000;
const DATE = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:\d\d)?)?$/;

/** In milliseconds. An age may be longer than any duration that a timer has to count. */
export function parseAge(text: string): number | undefined {
  const [, amount, unit] = /^(\d{1,6})([hdw])$/.exec(text) ?? [];
  if (!amount) return parseDuration(text);
  return Number(amount) * (unit === "h" ? DAY_MS / 24 : unit === "d" ? DAY_MS : 7 * DAY_MS);
}

/** The time that `--since` means. A date without a zone is local, as the days of `--by day` are. */
export function since(text: string): number {
  const age = parseAge(text.trim());
  if (age !== undefined) return Math.max(0, Date.now() - age);
  const [, day, time = "00:00", zone = ""] = DATE.exec(text.trim()) ?? [];
  const at = Date.parse(`${day}T${time}${zone}`);
  // `Date` would take 30 February for a day in March.
  if (day && !Number.isNaN(at) && new Date(day).toISOString().startsWith(day)) return Math.max(0, at);
  throw new InvalidArgumentError(
    "Give an age, such as 24h, 7d or 2w, or a date, such as 2026-03-01 or 2026-03-01T09:00.",
  );
}
