import { addSpending, readCharges } from "../../../adapters/store/spending.ts";
import { oneLine } from "../../../base/clip.ts";
import { groupBy } from "../../../base/data.ts";
import { stringifyJson } from "../../../base/json.ts";
import { count } from "../../../base/units.ts";
import { type Charge, type Spending, sumCharges } from "../../../core/charges.ts";
import type { SessionSummary, Store } from "../../../core/log.ts";
import { promptTokens } from "../../../core/usage.ts";
import { formatCost, formatMinute } from "../../describe.ts";
import { table } from "../table.ts";
import { print, report } from "../terminal.ts";
import { workspacesHere } from "./state-folders.ts";

export const GROUPINGS = {
  day: ({ from }: Charge) => formatMinute(from).slice(0, 10),
  model: ({ model }: Charge) => model ?? null,
  user: ({ user }: Charge) => user ?? null,
};

export interface ListOptions {
  config?: string;
  json?: boolean;
  all?: boolean;
  limit?: number;
  since?: number;
  by?: keyof typeof GROUPINGS;
}

export async function listSessions(all: SessionSummary[], store: Store, options: ListOptions): Promise<void> {
  const here = workspacesHere(options);
  const roots = all.filter(({ parent }) => !parent);
  const sessions = roots.filter(({ workspace }) => options.all || here.includes(workspace));
  const { by, since, limit } = options;
  if (by) printSums([...(await readCharges(store, sessions, { all, since })).values()].flat(), by, options.json);
  else {
    const read = await addSpending(store, since ? sessions : sessions.slice(0, limit), { all, since });
    const wanted = read.filter(({ updatedAt, cost }) => updatedAt >= (since ?? 0) || cost !== 0);
    printSessions(wanted.slice(0, limit), options);
  }
  if (options.json) return;
  if (roots.length === 0) report("info", "There are no sessions.");
  else if (sessions.length === 0) report("info", "This workspace has no sessions. --all lists the others.");
  else if ((by || since) && sessions.length < roots.length) report("info", "--all counts the other workspaces too.");
}

function printSessions(sessions: Awaited<ReturnType<typeof addSpending>>, { json, all, since, limit }: ListOptions) {
  if (json) return print(stringifyJson(sessions));
  const rows = sessions.map((session) => [
    session.id,
    formatMinute(session.updatedAt),
    session.stop ?? "unfinished",
    count(session.turns, "turn"),
    describeCost(session),
    oneLine(session.users.join(", "), 30) || "-",
    oneLine(session.title, 60) + (all ? `  (${session.workspace})` : ""),
  ]);
  // With no heading, each line is a session.
  if (rows[0])
    print(
      table(
        rows[0].map(() => ""),
        rows,
      ).slice(1),
    );
  if (since === undefined || limit !== undefined) return;
  const cost = sessions.some((session) => session.cost === null) ? null : 0;
  const knownCost = sessions.reduce((sum, session) => sum + session.knownCost, 0);
  report("info", `Spent since ${formatMinute(since)}: ${describeCost({ cost, knownCost })}`);
}

function printSums(charges: Charge[], by: keyof typeof GROUPINGS, json?: boolean) {
  const groups = [...groupBy(charges, GROUPINGS[by])].map(([key, own]) => ({ key, sum: sumCharges(own) }));
  groups.sort((a, b) => (by === "day" ? 0 : b.sum.knownCost - a.sum.knownCost) || `${a.key}`.localeCompare(`${b.key}`));
  const total = sumCharges(charges);
  if (json) return print(stringifyJson({ groups: groups.map(({ key, sum }) => ({ [by]: key, ...sum })), total }));
  const rows = [...groups, { key: "total", sum: total }].map(({ key, sum }) => [
    oneLine(key ?? "-", 80),
    sum.turns,
    promptTokens(sum.usage),
    sum.usage.output,
    describeCost(sum),
  ]);
  print(table([by, "turns", "tokens in", "tokens out", "cost"], rows));
}

function describeCost({ cost, knownCost }: Pick<Spending, "cost" | "knownCost">): string {
  const known = knownCost > 0 && knownCost < 0.00005 ? "<$0.0001" : formatCost(knownCost);
  if (cost !== null) return known;
  return knownCost > 0 ? `${known} + unknown` : "unknown";
}
