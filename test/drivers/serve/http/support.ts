import { onTestFinished } from "vitest";
import { configFromObject } from "../../../../config/load.ts";
import { startService } from "../../../../host/drivers/serve/http/index.ts";
import { strictModel } from "../../../support/agent.ts";
import { project, until } from "../../../support/project.ts";

export const TOKENS = { alice: "alice-0123456789abcdef", bob: "bob-0123456789abcdef" };

/** Calls a service as one of its users. A `body` makes it a POST. */
export function clientOf(url, token = TOKENS.alice) {
  const request = (path, body?, headers = {}, init = {}) =>
    fetch(url + path, {
      method: body === undefined ? "GET" : "POST",
      body: typeof body === "object" ? JSON.stringify(body) : body,
      headers: { Authorization: `Bearer ${token}`, ...headers },
      ...init,
    });
  const json = async (path, body?, headers?) => (await request(path, body, headers)).json();
  /** The session, once it has this status. */
  const reaches = (session, status) =>
    until(async () => {
      const read = await json(`/v1/sessions/${session}`);
      return read.status === status && read;
    });
  return { request, json, reaches };
}

/** The events of a stream, as `{ id, event }`. Leaving the loop disconnects. */
export async function* eventsOf(response) {
  let rest = "";
  for await (const text of response.body.pipeThrough(new TextDecoderStream())) {
    const blocks = (rest + text).split("\n\n");
    rest = blocks.pop();
    for (const block of blocks) {
      const data = /^data: (.*)/ms.exec(block)?.[1].split("\n")[0];
      if (data) yield { id: /^id: (.*)/m.exec(block)?.[1], event: JSON.parse(data) };
    }
  }
}

/** What a follower would show: the logged events, with each reply's words joined. */
export function shown(messages) {
  const lines = [];
  let kept = 0;
  for (const { event } of messages.filter(({ id }) => id)) {
    if (event.type === "discard") lines.push(...lines.splice(kept).filter((line) => !/^(text|thinking):/.test(line)));
    else if (event.type !== "text" && event.type !== "thinking") lines.push(event.type);
    else if (lines.at(-1)?.startsWith(`${event.type}:`)) lines.push(lines.pop() + event.text);
    else lines.push(`${event.type}:${event.text}`);
    if (event.type === "usage") kept = lines.length;
  }
  return lines;
}

/** A service in this process, with a strict fake as its model. `start` gives another on the same state. */
export async function testService(replies, { config = {}, tools = [], files = {}, model = {}, ...options } = {}) {
  const api = await strictModel(replies, model);
  const place = project(files, api.env);
  const warnings = [];
  async function start(more = {}) {
    const loaded = await configFromObject(config, { workspace: place.dir, env: place.env });
    const warn = (message) => warnings.push(message);
    const usual = { flags: {}, port: 0, hostname: "127.0.0.1", users: TOKENS, hostOptions: { tools }, warn };
    const started = await startService(loaded, { ...usual, ...options, ...more });
    onTestFinished(started.close);
    return { ...started, alice: clientOf(started.url), bob: clientOf(started.url, TOKENS.bob) };
  }
  return { ...place, ...(await start()), api, warnings, start };
}

export const ASYNC = { Prefer: "respond-async" };
export const STREAM = { Accept: "text/event-stream" };

/** A response's status and error code, such as "409 in_use". */
export async function refusalOf(request) {
  const response = await request;
  return `${response.status} ${(await response.json()).error?.code}`;
}
