import { withLogView } from "../../../../adapters/store/sessions.ts";
import { parseJson } from "../../../../base/json.ts";
import { VERSION } from "../../../../base/package.ts";
import type { EntryOf } from "../../../../core/entries.ts";
import type { State } from "../../../../core/state.ts";
import type { AppResource } from "../../../../core/tool.ts";
import type { Host } from "../../../../runtime/api.ts";
import { HttpError } from "../errors.ts";
import { grantDomains } from "./domains.ts";
import type { AppView } from "./wire.ts";

/** A model's call that has an app. */
export type ShownCall = EntryOf<"finished"> & Required<Pick<EntryOf<"finished">, "app">> & { session: string };

/** After a compaction the state keeps only the place of a call's result in the log. */
export async function findShownCall(host: Host, session: string, state: State, call: string): Promise<ShownCall> {
  const store = await host.store();
  const seq = state.past.results.get(call);
  const kept = state.calls.get(call)?.finished;
  const entry = kept ?? (seq === undefined ? undefined : await withLogView(store, session, (log) => log.entry(seq)));
  if (entry?.type === "finished" && entry.app) return { ...entry, app: entry.app, session };
  throw new HttpError(404, "no_app", `Session ${session} has no call ${call} with an app.`);
}

/** All of it comes from the log, so showing an app starts no server. Its domains are judged by the config as it is. */
export async function readApp(host: Host, { session, app, arguments: input }: ShownCall): Promise<AppView> {
  const server = host.config.servers.find(({ name }) => name === app.server);
  if (!server) throw new HttpError(404, "no_app", `Server "${app.server}" is not in the config any more.`);
  const store = await host.store();
  const read = async (key: string) => parseJson((await withLogView(store, session, (log) => log.getResult(key))) ?? "");
  const [resource, result] = await Promise.all([read(app.resource), read(app.result)]);
  if (!resource || !result) throw new HttpError(404, "no_app", "Its stored copy is lost. Have the tool called again.");
  const { html, csp } = resource as AppResource;
  const { granted, refused } = grantDomains(csp, server);
  return {
    html,
    version: VERSION,
    frame: `apps/frame?${new URLSearchParams(granted)}`,
    granted: [...new Set(granted.map(([, source]) => source))],
    refused,
    input,
    result: result as AppView["result"],
  };
}
