import { isDeepStrictEqual } from "node:util";
import { withFullName } from "../../../../adapters/tools/names.ts";
import { resultForApp } from "../../../../core/app.ts";
import { textOf } from "../../../../core/content.ts";
import type { Flags } from "../../../../core/entries.ts";
import type { Asker } from "../../../../core/question.ts";
import type { DirectCalls, Host } from "../../../../runtime/api.ts";
import { HttpError } from "../errors.ts";
import type { ShownCall } from "./stored-app.ts";
import type { AppRequest, AppResult } from "./wire.ts";

const MAX_CALLS = 32;
/** An app that polls keeps its log open, and so does not have it read again for each call. */
const IDLE_MS = 10_000;

interface OpenApp {
  calls: Promise<DirectCalls>;
  flags: Flags;
  underWay: number;
  timer?: NodeJS.Timeout;
  closed?: Promise<unknown>;
}

export type CallForApp = (shown: ShownCall, flags: Flags, request: AppRequest, ask: Asker) => Promise<AppResult>;

/** Takes apps' requests through the gate. Each app has a log of its own, under the call that showed it. */
export function createAppCalls(host: Host): CallForApp {
  const apps = new Map<string, OpenApp>();

  function open({ session, call, tool }: ShownCall, flags: Flags, earlier?: OpenApp): OpenApp {
    const about = { title: `The app of ${tool}`, parent: { session, call } };
    return { calls: Promise.resolve(earlier?.closed).then(() => host.directCalls(flags, about)), flags, underWay: 0 };
  }

  function close(key: string, app: OpenApp): void {
    app.closed ??= Promise.allSettled([app.calls.then((calls) => calls.close())]).then(() => {
      if (apps.get(key) === app) apps.delete(key);
    });
  }

  return async (shown, flags, request, ask) => {
    const key = `${shown.session} ${shown.call}`;
    const known = apps.get(key);
    // A later run may have narrowed the session, which then holds for its apps too.
    if (known && !isDeepStrictEqual(known.flags, flags)) close(key, known);
    const app = known && !known.closed ? known : open(shown, flags, known);
    apps.set(key, app);
    if (app.underWay >= MAX_CALLS) {
      throw new HttpError(429, "too_many", `This app has ${MAX_CALLS} calls under way. Wait for one to end.`);
    }
    clearTimeout(app.timer);
    app.underWay++;
    try {
      return await send(host, await app.calls, shown.app.server, request, ask);
    } finally {
      if (--app.underWay === 0) app.timer = setTimeout(() => close(key, app), IDLE_MS).unref();
    }
  };
}

async function send(
  host: Host,
  calls: DirectCalls,
  server: string,
  request: AppRequest,
  ask: Asker,
): Promise<AppResult> {
  // A locked server starts at its first call, and only then says which tools are for apps.
  const pooled = host.servers.find(({ name }) => name === server);
  if (pooled?.status().status === "idle") await pooled.start();
  const tools = await calls.listed(server);
  const isRead = request.method === "resources/read";
  const name = isRead ? (pooled?.relay?.toolNames().resources ?? request.method) : request.name;
  const tool = tools.find((each) => each.name === name && (isRead || each.visibility !== "model"));
  const unknown = {
    name: `${server}__${name}`,
    fault: `Server "${server}" has no tool "${name}" that its app may call.`,
  };
  const args = isRead ? { uri: request.uri } : (request.arguments ?? {});
  const result = await calls.call(tool ? withFullName(tool) : unknown, args, { ask });
  const fault = result.isError && !result.raw ? textOf(result.content) : undefined;
  return { type: "result", result: resultForApp(result), fault };
}
