import { isAbsolute } from "node:path";
import type { ListSessionsResponse } from "@agentclientprotocol/sdk";
import { kindAt } from "../../../../config/paths.ts";
import type { Config } from "../../../../config/types.ts";
import { openStore } from "../../../adapters/store/index.ts";
import { UsageError } from "../../../base/errors.ts";
import { realPath } from "../../../base/paths.ts";

const PAGE = 100;

/** The editor's folder, spelled as a session that was started there from a shell has it. */
export function workspaceOf(cwd: string): string {
  if (isAbsolute(cwd) && kindAt(cwd) === "folder") return realPath(cwd);
  throw new UsageError(`The session's cwd, ${cwd}, is not the absolute path of a folder. Open a folder that exists.`);
}

/** One page of a config's sessions, newest first: those of one workspace, or of all. */
export async function listSessions(
  config: Config,
  workspace: string | undefined,
  cursor: string,
): Promise<ListSessionsResponse> {
  if (!/^\d+$/.test(cursor)) throw new UsageError("That cursor is not one of maitre's. List again without it.");
  const store = await openStore(config);
  const all = await store.list().finally(() => store.close());
  const wanted = all.filter(
    (session) => !session.parent && !session.direct && session.workspace === (workspace ?? session.workspace),
  );
  const end = Number(cursor) + PAGE;
  const sessions = wanted.slice(end - PAGE, end).map(({ id, workspace, title, updatedAt }) => ({
    sessionId: id,
    cwd: workspace,
    title,
    updatedAt: new Date(updatedAt).toISOString(),
  }));
  return { sessions, nextCursor: end < wanted.length ? String(end) : undefined };
}
