import { once } from "node:events";
import { get } from "node:http";
import { Readable } from "node:stream";
import { expect, it, vi } from "vitest";
import { configFromObject } from "../../../../config/load.ts";
import { openHost } from "../../../../host/runtime/host.ts";
import { appTool, calls, collect, latch } from "../../../support/agent.ts";
import { until } from "../../../support/project.ts";
import { ASYNC, eventsOf, refusalOf, STREAM, shown, TOKENS, testService } from "./support.ts";

const send = appTool("send", () => "sent", { readOnly: false });

/** Reads a session's events from an id, up to the first that `isLast`. */
async function follow(client, session, from, isLast) {
  const messages = [];
  const response = await client.request(
    `/v1/sessions/${session}/events`,
    undefined,
    from ? { "Last-Event-ID": from } : {},
  );
  for await (const message of eventsOf(response)) {
    messages.push(message);
    if (isLast(message.event)) break;
  }
  return messages;
}

const isResult = ({ type }) => type === "result";

it("gives the same whole story from whichever event a follower left at", async () => {
  const first = { thinking: ["Hm", "m."], text: ["I will ", "send 🙂", " it."], ...calls(["app__send"]) };
  const { alice, bob } = await testService([first, { text: ["Al", "l done."] }], { tools: [send] });
  const live = await collect(eventsOf(await alice.request("/v1/runs", { prompt: "Go." }, STREAM)));
  const { session } = live.at(-1).event;
  live.push(
    ...(await collect(eventsOf(await bob.request(`/v1/sessions/${session}/answer`, { accept: true }, STREAM)))),
  );
  const story =
    "prompt,thinking:Hmm.,text:I will send 🙂 it.,usage,question,result,answer,call,call_result,text:All done.,usage,result";
  expect(shown(live).join()).toBe(story);
  expect(live[0].event).toMatchObject({ type: "session", session });

  const logged = live.filter(({ id }) => id);
  for (let had = 0; had < logged.length; had++) {
    const rest = await follow(bob, session, logged[had - 1]?.id, ({ stop }) => stop === "completed");
    expect(shown([...logged.slice(0, had), ...rest]).join()).toBe(story);
  }
  const { events, lastEventId } = await bob.json(`/v1/sessions/${session}`);
  expect(shown(events.map((event) => ({ id: "1", event }))).join()).toBe(story);
  expect(events.find(({ type }) => type === "answer")).toMatchObject({ user: "bob", accept: true });
  for (const id of ["x", "1-2", `${Number(lastEventId) + 1}`]) {
    const request = bob.request(`/v1/sessions/${session}/events`, undefined, { "Last-Event-ID": id });
    expect(await refusalOf(request)).toBe("400 bad_event_id");
  }
});

it("neither repeats nor cuts a reply that is half streamed", async () => {
  const hold = latch();
  const { alice } = await testService([{ text: ["One ", "two ", "three."], hold: hold.opened, holdAt: "text" }]);
  const { session } = await alice.json("/v1/runs", { prompt: "Count." }, ASYNC);
  const start = await follow(alice, session, undefined, ({ type }) => type === "text");
  const read = await alice.json(`/v1/sessions/${session}`);
  expect([read.events.at(-1), read.lastEventId]).toEqual([{ type: "text", text: "One " }, start.at(-1).id]);
  const rest = await alice.request(`/v1/sessions/${session}/events`, undefined, { "Last-Event-ID": read.lastEventId });
  hold.open();
  for await (const message of eventsOf(rest)) if (start.push(message) && isResult(message.event)) break;
  expect(shown(start)).toEqual(["prompt", "text:One two three.", "usage", "result"]);
});

it("takes back words that a failed request had sent", async () => {
  const hold = latch();
  const lost = { text: ["Wrong ", "start"], hold: hold.opened, holdAt: "text", break: "reset" };
  const { alice } = await testService([lost, "Right answer."]);
  const { session } = await alice.json("/v1/runs", { prompt: "Go." }, ASYNC);
  const start = await follow(alice, session, undefined, ({ type }) => type === "text");
  hold.open();
  const rest = await follow(alice, session, start.at(-1).id, isResult);
  expect(shown([...start, ...rest])).toEqual(["prompt", "retry", "text:Right answer.", "usage", "result"]);
});

it("lets a run go on while a follower reads nothing, and keeps only the newest progress for it", async () => {
  const [hold, steps] = [latch(), 2000];
  const noisy = appTool("noisy", async (_, { progress }) => {
    await hold.opened;
    for (let step = 0; step < steps; step++) {
      progress({ message: `${step} `.padEnd(20_000, ".") });
      await new Promise(setImmediate);
    }
    return "over";
  });
  const { alice, url } = await testService([calls(["app__noisy"]), "Done."], { tools: [noisy] });
  const { session } = await alice.json("/v1/runs", { prompt: "Go." }, ASYNC);
  const headers = { Authorization: `Bearer ${TOKENS.alice}` };
  const [stalled] = await once(get(`${url}/v1/sessions/${session}/events`, { headers }), "response");
  hold.open();
  await alice.reaches(session, "completed");
  const messages = [];
  for await (const message of eventsOf({ body: Readable.toWeb(stalled) })) {
    if (messages.push(message) && isResult(message.event)) break;
  }
  const progress = messages.filter(({ event }) => event.type === "progress");
  expect(progress.length).toBeLessThan(steps / 2);
  expect(progress.at(-1).event.message).toMatch(/^1999 /);
  expect(shown(messages).sort()).toEqual(["call", "call_result", "prompt", "result", "text:Done.", "usage", "usage"]);
});

it("follows a run of another process", async () => {
  const { alice, dir, env } = await testService([calls(["app__send"]), "Sent."], { tools: [send] });
  const { session } = await alice.json("/v1/runs", { prompt: "Go." });
  const { lastEventId } = await alice.json(`/v1/sessions/${session}`);
  const stream = await alice.request(`/v1/sessions/${session}/events`, undefined, { "Last-Event-ID": lastEventId });
  const other = openHost(await configFromObject({}, { workspace: dir, env }), { tools: [send] });
  await other.run(undefined, { session, answer: { accept: true } }).finally(other.close);
  const messages = [];
  for await (const message of eventsOf(stream)) if (messages.push(message) && isResult(message.event)) break;
  expect(shown(messages)).toEqual(["answer", "call", "call_result", "text:Sent.", "usage", "result"]);
});

it("holds only the newest text of a long session, and gives a follower the rest from the log", async () => {
  const texts = Array.from({ length: 12 }, (_, turn) => `${turn} `.padEnd(20_000, "."));
  const limits = { feedChars: 50_000 };
  const { alice, service } = await testService(texts, { limits });
  const { session } = await alice.json("/v1/runs", { prompt: "Go." }, { "Idempotency-Key": "first" });
  const { feed, release } = service.feeds.hold(session);
  await feed.refresh();
  const live = follow(alice, session, undefined, ({ type, text }) => type === "result" && text === texts.at(-1));
  for (const _ of texts.slice(1)) await alice.json("/v1/runs", { prompt: "Go.", session });
  const kept = Array.from({ length: feed.state.seq }, (_, seq) => feed.steps.at(seq));
  expect(JSON.stringify(kept).length).toBeLessThan(limits.feedChars + 1000);

  const story = texts.flatMap((text) => ["prompt", `text:${text}`, "usage", "result"]);
  const logged = (await live).filter(({ id }) => id);
  expect(shown(logged)).toEqual(story);
  for (const had of [0, 1, 2, 3, 4, 21, logged.length - 1]) {
    const rest = await follow(alice, session, logged[had - 1]?.id, (e) => isResult(e) && e.text === texts.at(-1));
    expect(shown([...logged.slice(0, had), ...rest])).toEqual(story);
  }
  const { events, result } = await alice.json(`/v1/sessions/${session}`);
  expect([shown(events.map((event) => ({ id: "1", event }))), result.text]).toEqual([story, texts.at(-1)]);
  expect((await alice.json("/v1/runs", { prompt: "Go." }, { "Idempotency-Key": "first" })).text).toBe(texts[0]);
  release();
});

it.each(["", "/events"])("closes the log when a reader of %j leaves in the middle of it", async (path) => {
  const { alice, url, service } = await testService(() => "word ".repeat(1000), { limits: { feedChars: 1 } });
  const { session } = await alice.json("/v1/runs", { prompt: "Go." });
  const { feed, release } = service.feeds.hold(session);
  await feed.refresh();
  const [store, hold, closed] = [await service.host.store(), latch(), latch()];
  const view = store.view;
  let isReading = false;
  vi.spyOn(store, "view").mockImplementation(async (id) => {
    const log = await view(id);
    let isWhole = false;
    async function* entries(from = 0) {
      isWhole = from === 0;
      for await (const entry of log.entries(from)) {
        isReading ||= isWhole;
        if (isWhole) await hold.opened;
        yield entry;
      }
    }
    return { ...log, entries, close: () => log.close().then(() => void (isWhole && closed.open())) };
  });
  const headers = { Authorization: `Bearer ${TOKENS.alice}` };
  const request = get(`${url}/v1/sessions/${session}${path}`, { headers }).on("error", () => {});
  await until(() => isReading);
  request.destroy();
  await alice.json("/health");
  hold.open();
  await expect(closed.opened).resolves.toBeUndefined();
  release();
});
