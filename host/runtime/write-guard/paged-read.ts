import type { FileState } from "../../base/file-version.ts";
import type { JsonObject } from "../../base/json.ts";

const NEXT_PAGE = /For more, use (offset \d+(?: and column \d+)?)\.\]$/;
/** Stands for the next page where the server has no pages that can be followed. */
export const UNPAGED = "cut";

/** Where a reading of the file as it is now has stopped short. `record` is what the log holds for the file. */
export function nextPageOf(file: FileState, record: string | undefined): string | undefined {
  return record?.startsWith(`${file.version} `) ? record.slice(file.version.length + 1) : undefined;
}

/**
 * What to record for a read of a file that holds news: its version once the last page is reached, and until then its
 * version and the next page. A read that skips a part counts for nothing.
 */
export function recordPage(file: FileState, record: string | undefined, args: JsonObject, page: string) {
  if (isExcerpt(args, file) && !isAtOrBefore(args, nextPageOf(file, record))) return undefined;
  const next = NEXT_PAGE.exec(page.slice(-100))?.[1];
  return next ? `${file.version} ${next}` : file.version;
}

/** What to record in place of that if the result's middle is cut out: the reading has got no further. */
export function recordCutPage(file: FileState, record: string | undefined, hasPages: boolean): string {
  return `${file.version} ${hasPages ? (nextPageOf(file, record) ?? "offset 1") : UNPAGED}`;
}

function isAtOrBefore({ offset = 1, column = 1 }: JsonObject, next: string | undefined): boolean {
  const [line = 0, byte = 1] = next?.match(/\d+/g)?.map(Number) ?? [];
  return Number(offset) < line || (Number(offset) === line && Number(column) <= byte);
}

/** A few lines of a file that has changed need not be the ones that did. */
function isExcerpt({ offset, column, limit, head, tail }: JsonObject, { bytes }: FileState): boolean {
  if (Number(offset) > 1 || Number(column) > 1) return true;
  const most = Number(limit ?? head ?? tail ?? Infinity);
  return (
    most < 2000 &&
    (!bytes ||
      bytes
        .toString("latin1")
        .trimEnd()
        .split("\n", most + 1).length > most)
  );
}
