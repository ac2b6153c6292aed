import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, vi } from "vitest";
import { configFromObject } from "../../../../config/load.ts";
import { isAlive } from "../../../../host/base/process-status.ts";
import { undo } from "../../../../host/drivers/cli/undo.ts";
import { openHost } from "../../../../host/runtime/host.ts";
import { storeAnswer } from "../../../../host/runtime/late-answer.ts";
import { appTool, calls, collect, latch, resultsIn, textIn } from "../../../support/agent.ts";
import { ROOT, until } from "../../../support/project.ts";
import { ASYNC, eventsOf, refusalOf, STREAM, testService } from "./support.ts";

const FILES = { servers: { files: { builtin: "filesystem" } } };
const write = (path) => ["files__write_file", { path, content: "hello\n" }];
const node = (file, ...args) => ({ command: process.execPath, args: [join(ROOT, file), ...args], allow: ["*"] });

describe("a run", () => {
  it("gives the result that the library gives, and logs who began it", async () => {
    const { alice, service, log } = await testService(() => '{"n": 9007199254740993}', { config: FILES });
    const outputSchema = { type: "object" };
    const response = await alice.request("/v1/runs", { prompt: "Count.", outputSchema });
    const text = await response.text();
    const result = JSON.parse(text);
    const direct = await service.host.run("Count.", { outputSchema });
    expect(text).toContain('"output":{"n":9007199254740993}');
    expect(Object.keys(result).sort()).toEqual(Object.keys(JSON.parse(JSON.stringify(direct))).sort());
    expect(result).toMatchObject({ stop: "completed", text: direct.text, turns: 1, servers: direct.servers });
    expect(response.headers.get("Location")).toBe(`/v1/sessions/${result.session}`);
    expect(log(result.session).slice(0, 2)).toMatchObject([{ user: "alice" }, { caller: { user: "alice" } }]);
  });

  it("takes its prompt as text", async () => {
    const { alice, api } = await testService(["No."], { files: { "private.txt": "the plans" } });
    await alice.json("/v1/runs", { prompt: "/help @private.txt" });
    expect(textIn(api.requests[0].messages[0])).toContain("/help @private.txt");
    expect(JSON.stringify(api.requests)).not.toContain("the plans");
  });

  it.each([{}, STREAM])("goes on when its caller leaves: %j", async (headers) => {
    const hold = latch();
    const { alice, api } = await testService([{ text: "Done.", hold: hold.opened }]);
    const leave = new AbortController();
    const left = alice.request("/v1/runs", { prompt: "Go." }, headers, { signal: leave.signal }).then((r) => r.text());
    await until(() => api.count === 1);
    leave.abort();
    await expect(left).rejects.toThrow();
    const [{ id, status }] = (await alice.json("/v1/sessions")).sessions;
    expect(status).toBe("running");
    hold.open();
    expect((await alice.reaches(id, "completed")).result.text).toBe("Done.");
  });

  it("is followed by another only from whoever began it, and only once it has stopped", async () => {
    const hold = latch();
    const { alice, bob, api } = await testService([{ text: "One.", hold: hold.opened }, "Two."]);
    const { session } = await alice.json("/v1/runs", { prompt: "First." }, ASYNC);
    expect(await refusalOf(alice.request("/v1/runs", { prompt: "Early.", session }))).toBe("409 in_use");
    hold.open();
    await alice.reaches(session, "completed");
    expect(await refusalOf(bob.request("/v1/runs", { prompt: "Mine.", session }))).toBe("403 not_yours");
    const stream = await collect(eventsOf(await alice.request("/v1/runs", { prompt: "Second.", session }, STREAM)));
    expect(stream.map(({ event }) => event).filter(({ type }) => type === "prompt" || type === "result")).toMatchObject(
      [{ text: "Second.", user: "alice" }, { text: "Two." }],
    );
    expect(api.requests[1].messages).toHaveLength(3);
  });

  it("is running to another server too, while its prompt hook runs", async () => {
    const hooks = { prompt: [{ run: "touch begun; until [ -e go ]; do sleep 0.05; done" }] };
    const { alice, start, exists, dir } = await testService(["Done."], { config: { hooks } });
    const { bob } = await start();
    const result = alice.json("/v1/runs", { prompt: "Go." });
    await until(() => exists("begun"));
    const { sessions } = await bob.json("/v1/sessions");
    writeFileSync(join(dir, "go"), "");
    expect([sessions[0].status, (await result).stop]).toEqual(["running", "completed"]);
  });

  it("ends as a prompt hook says", async () => {
    const { alice } = await testService([], { config: { hooks: { prompt: [{ run: "echo no >&2; exit 2" }] } } });
    expect(await alice.json("/v1/runs", { prompt: "Go." })).toMatchObject({ stop: "hook_stopped", error: "no" });
  });
});

describe("an idempotency key", () => {
  const key = (value) => ({ "Idempotency-Key": value });

  it("runs once for retries that come together, or after a restart", async () => {
    const { alice, api, start, close } = await testService(["Once."]);
    const post = (client) => client.json("/v1/runs", { prompt: "Go." }, key("a"));
    const results = await Promise.all(Array.from({ length: 8 }, () => post(alice)));
    await close();
    results.push(await post((await start()).alice));
    expect(results).toEqual(Array(9).fill({ ...results[0], text: "Once." }));
    expect(api.count).toBe(1);
  });

  it("gives a repeat its own run's result, even once the session has gone on", async () => {
    const { alice, api } = await testService(["One.", "Two.", "Three."]);
    const { session } = await alice.json("/v1/runs", { prompt: "1" }, key("a"));
    await alice.json("/v1/runs", { prompt: "2", session }, key("b"));
    await alice.json("/v1/runs", { prompt: "3", session });
    expect((await alice.json("/v1/runs", { prompt: "1" }, key("a"))).text).toBe("One.");
    expect((await alice.json("/v1/runs", { session, prompt: "2" }, key("b"))).text).toBe("Two.");
    expect(api.count).toBe(3);
  });

  describe("whose run had to wait", () => {
    const replies = [calls(write("a.txt")), calls(write("b.txt")), "Done."];
    const post = (client, headers = {}) => client.request("/v1/runs", { prompt: "Go." }, { ...key("a"), ...headers });
    const repeat = async (client) => (await post(client)).json();

    it("tells a repeat where the run stands now", async () => {
      const { alice, bob, start, close } = await testService(replies, { config: FILES });
      const first = await repeat(alice);
      const path = `/v1/sessions/${first.session}`;
      expect(first.pending[0].askedAt).toBe((await bob.json(path)).pending[0].askedAt);
      expect(await repeat(alice)).toEqual(first);

      await bob.json(`${path}/answer`, { accept: true });
      const [{ call, askedAt, arguments: args }] = (await repeat(alice)).pending;
      expect(args.path).toBe("b.txt");
      await bob.json(`${path}/answer`, { accept: true, calls: [call], askedAt });
      await close();
      const again = (await start()).alice;
      expect(await repeat(again)).toMatchObject({ stop: "completed", text: "Done.", pending: [] });
      const streamed = await collect(eventsOf(await post(again, STREAM)));
      expect(streamed.flatMap(({ event }) => event.stop ?? [])).toEqual(["completed"]);
    });

    it.each([
      ["a cancel", (session) => [`/v1/sessions/${session}/cancel`, {}]],
      ["a new prompt", (session) => ["/v1/runs", { prompt: "Other.", session }]],
      ["a prompt that a hook blocks", (session) => ["/v1/runs", { prompt: "Blocked.", session }]],
    ])("tells a repeat that %s has called it off", async (_, request) => {
      const hooks = { prompt: [{ run: "if grep -q Blocked; then echo No >&2; exit 2; fi" }] };
      const { alice } = await testService([replies[0], "Something else."], { config: { ...FILES, hooks } });
      await alice.json(...request((await repeat(alice)).session));
      expect(await repeat(alice)).toMatchObject({ stop: "interrupted", text: "", pending: [] });
    });
  });

  it("belongs to one user, and to one body", async () => {
    const { alice, bob } = await testService(() => "Done.");
    const { session } = await alice.json("/v1/runs", { prompt: "1" }, key("a"));
    await alice.json("/v1/runs", { prompt: "2", session }, key("b"));
    const other = await alice.json("/v1/runs", { prompt: "3" });
    expect((await bob.json("/v1/runs", { prompt: "1" }, key("a"))).session).not.toBe(session);
    for (const [body, name] of [
      [{ prompt: "other" }, "a"],
      [{ prompt: "1", session: other.session }, "a"],
      [{ prompt: "other", session }, "b"],
    ]) {
      expect(await refusalOf(alice.request("/v1/runs", body, key(name)))).toBe("422 key_reused");
    }
  });

  it("that went to an older session is looked for there alone", async () => {
    const { alice, service } = await testService(() => "Done.");
    const { session } = await alice.json("/v1/runs", { prompt: "1" });
    await alice.json("/v1/runs", { prompt: "2", session }, key("b"));
    const view = vi.spyOn(await service.host.store(), "view");
    const other = await alice.json("/v1/runs", { prompt: "2" }, key("b"));
    expect([other.stop, other.session === session]).toEqual(["completed", false]);
    expect(view.mock.calls.flat()).not.toContain(session);
  });
});

describe("a caller's flags", () => {
  it("cannot widen the service's", async () => {
    const config = { limits: { turns: 5, cost: 1, time: "1m" } };
    const { alice, api } = await testService([], { config, flags: { readOnly: true, onAsk: "deny" } });
    const wider = { readOnly: false, mode: "edit", onAsk: "wait", maxTurns: 6, maxCost: 2, maxTime: 60_001 };
    for (const [name, value] of Object.entries(wider)) {
      expect(await refusalOf(alice.request("/v1/runs", { prompt: "Go.", [name]: value }))).toBe("403 too_wide");
    }
    for (const more of [{ onAsk: "allow" }, { model: "openai/x" }, { user: "bob" }, { agent: "a" }]) {
      expect(await refusalOf(alice.request("/v1/runs", { prompt: "Go.", ...more }))).toBe("400 bad_request");
    }
    expect(api.count).toBe(0);
  });

  it("narrow it, for the session's later runs too", async () => {
    const { alice, exists } = await testService(() => calls(write("a.txt")), { config: { ...FILES, mode: "edit" } });
    const { session, ...first } = await alice.json("/v1/runs", { prompt: "Go.", readOnly: true, maxTurns: 1 });
    const second = await alice.json("/v1/runs", { prompt: "Again.", session });
    expect([first, second]).toMatchObject(Array(2).fill({ stop: "max_turns", turns: 1 }));
    expect(exists("a.txt")).toBe(false);
  });

  it("are cut down once the service is tightened", async () => {
    const flags = { mode: "edit", onAsk: "allow" };
    const { alice, close, start } = await testService(["Hi.", calls(write("a.txt"))], { config: FILES, flags });
    const { session } = await alice.json("/v1/runs", { prompt: "Hello.", mode: "edit" });
    await close();
    const tight = await start({ flags: {} });
    expect((await tight.alice.json("/v1/runs", { prompt: "Write.", session })).stop).toBe("waiting");
  });
});

describe("an answer", () => {
  it("comes from anyone, also after a restart, and the log says who", async () => {
    const { alice, close, start, read, log } = await testService([calls(write("a.txt")), "Done."], { config: FILES });
    const { session, stop } = await alice.json("/v1/runs", { prompt: "Write." });
    await close();
    const { bob } = await start();
    const [waiting] = (await bob.json("/v1/sessions?status=waiting")).sessions;
    expect([stop, waiting.pending[0].preview]).toMatchObject([
      "waiting",
      { kind: "diff", text: expect.stringContaining("+hello") },
    ]);
    expect(await bob.json(`/v1/sessions/${session}/answer`, { accept: true })).toMatchObject({
      text: "Done.",
      turns: 2,
    });
    expect(read("a.txt")).toBe("hello\n");
    expect(log(session).find(({ type }) => type === "answer")).toMatchObject({ user: "bob", answer: { accept: true } });
    expect(log(session).findLast(({ type }) => type === "run").flags.user).toBe("alice");
  });

  it("that refuses tells the model why", async () => {
    const { alice, bob, api, exists } = await testService([calls(write("a.txt")), "Fine."], { config: FILES });
    const { session } = await alice.json("/v1/runs", { prompt: "Write." });
    await bob.json(`/v1/sessions/${session}/answer`, { accept: false, reason: "Not on a Friday." });
    expect(resultsIn(api.requests[1])[0].text).toContain("Not on a Friday.");
    expect(exists("a.txt")).toBe(false);
  });

  it("never reaches a question that was asked after it, and never saves a rule", async () => {
    const { alice, bob, exists } = await testService([calls(write("a.txt")), calls(write("b.txt"))], { config: FILES });
    const { session } = await alice.json("/v1/runs", { prompt: "Write." });
    const path = `/v1/sessions/${session}/answer`;
    const [{ call, askedAt }] = (await alice.json(`/v1/sessions/${session}`)).pending;
    expect(await refusalOf(bob.request(path, { accept: true, scope: "always" }))).toBe("400 bad_request");
    const both = await Promise.all([alice, bob].map((user) => user.request(path, { accept: true, calls: [call] })));
    expect(both.map(({ status }) => status).sort()).toEqual([200, 409]);
    expect(await refusalOf(bob.request(path, { accept: true, calls: [call] }))).toBe("409 no_call");
    expect(await refusalOf(bob.request(path, { accept: true, askedAt }))).toBe("409 no_call");
    expect([exists("a.txt"), exists("b.txt")]).toEqual([true, false]);
  });

  it("with the session's scope covers later calls of that session alone", async () => {
    const tools = [appTool("send", () => "sent", { readOnly: false })];
    const { alice } = await testService(({ messages }) => (messages.length < 5 ? calls(["app__send"]) : "Done."), {
      tools,
    });
    const { session } = await alice.json("/v1/runs", { prompt: "Send twice." });
    const answered = await alice.json(`/v1/sessions/${session}/answer`, { accept: true, scope: "session" });
    expect(answered).toMatchObject({ stop: "completed", turns: 3 });
    expect((await alice.json("/v1/runs", { prompt: "Send twice." })).stop).toBe("waiting");
  });

  it("that another process has only recorded is acted on", async () => {
    const { alice, service, read } = await testService([calls(write("a.txt")), "Done."], { config: FILES });
    const { session } = await alice.json("/v1/runs", { prompt: "Write." });
    await until(() => !service.host.sessions.find(session));
    await storeAnswer(await service.host.store(), session, { accept: true, user: "ada@laptop" });
    await alice.reaches(session, "completed");
    expect(read("a.txt")).toBe("hello\n");
  });

  it("is waited for without a place among the runs", async () => {
    const { alice } = await testService(() => calls(write("a.txt")), { config: FILES, limits: { runs: 1 } });
    for (const _ of [1, 2, 3]) expect((await alice.json("/v1/runs", { prompt: "Write." })).stop).toBe("waiting");
  });

  it("fills in a modern server's form", async () => {
    const config = { servers: { ops: node("test/adapters/mcp/servers/current.mjs", "reject") } };
    const { alice, api } = await testService([calls(["ops__deploy"]), "Done."], { config });
    const { session, pending } = await alice.json("/v1/runs", { prompt: "Deploy." });
    const path = `/v1/sessions/${session}/answer`;
    expect(pending[0].question).toMatchObject({ kind: "form", message: "Where to?" });
    expect(await refusalOf(alice.request(path, { accept: true, content: { replicas: "many" } }))).toBe("400 bad_form");
    expect((await alice.json(path, { accept: true, content: { target: "eu" } })).pending[0].question.kind).toBe("url");
    expect((await alice.json(path, { accept: true })).stop).toBe("completed");
    expect(resultsIn(api.requests[1])[0].text).toContain('"target":"eu"');
  });

  it.each([
    ["modern", node("test/adapters/mcp/servers/current.mjs", "reject"), "ops__deploy"],
    ["legacy", node("test/drivers/serve/http/asking-server.mjs"), "ops__greet"],
  ])("tells the model why a %s server's form was refused", async (_, ops, tool) => {
    const { alice, bob, api } = await testService([calls([tool]), "Done."], { config: { servers: { ops } } });
    const { session } = await alice.json("/v1/runs", { prompt: "Go." });
    const path = `/v1/sessions/${session}/answer`;
    const { stop } = await bob.json(path, { accept: false, reason: "Ask Ada first." });
    // The modern one asks something else next, so the reason must outlast a run.
    if (stop === "waiting") await bob.json(path, { accept: false });
    expect(resultsIn(api.requests[1])[0].text).toContain("declined the server's question, and said: Ask Ada first.");
  });

  describe("to a question that cannot outlast its call", () => {
    const config = { servers: { old: node("test/drivers/serve/http/asking-server.mjs") } };

    it("reaches the call", async () => {
      const { alice, bob, api, log } = await testService([calls(["old__greet"]), "Done."], { config });
      const { session, stop, pending } = await alice.json("/v1/runs", { prompt: "Greet." });
      const path = `/v1/sessions/${session}/answer`;
      expect([stop, pending]).toMatchObject(["waiting", [{ tool: "old__greet", question: { kind: "form" } }]]);
      expect((await bob.json("/v1/sessions?status=waiting")).sessions).toMatchObject([{ id: session }]);
      expect(await refusalOf(bob.request(path, { accept: true }))).toBe("400 bad_form");
      expect((await bob.json(path, { accept: true, content: { name: "Ada" } })).stop).toBe("completed");
      expect(resultsIn(api.requests[1])[0].text).toBe('{"action":"accept","content":{"name":"Ada"}}');
      expect(log(session).find(({ type }) => type === "answer")).toMatchObject({ user: "bob", live: true });
    });

    it("is asked for by the question hook", async () => {
      const hooks = { question: [{ run: "cat > new && mv new heard" }] };
      const { alice, url, read, exists } = await testService([calls(["old__greet"])], { config: { ...config, hooks } });
      const { session, pending } = await alice.json("/v1/runs", { prompt: "Greet." });
      await until(() => exists("heard"));
      const { askedAt: _, ...waiting } = pending[0];
      expect(JSON.parse(read("heard"))).toMatchObject({ url: `${url}/#/sessions/${session}`, ...waiting });
    });

    it("that a library's callback refuses tells the model why, also with no user", async () => {
      const { dir, env, api } = await testService([calls(["old__greet"]), "Done."]);
      const host = openHost(await configFromObject(config, { workspace: dir, env }));
      await host.run("Greet.", { ask: async () => ({ accept: false, reason: "Not today." }) }).finally(host.close);
      expect(resultsIn(api.requests[1])[0].text).toContain("and said: Not today.");
    });

    it("is waited for only so long", async () => {
      const { alice, api } = await testService([calls(["old__greet"]), "Done."], { config, limits: { keepMs: 1 } });
      await alice.reaches((await alice.json("/v1/runs", { prompt: "Greet." }, ASYNC)).session, "completed");
      expect(resultsIn(api.requests[1])[0].text).toBe('{"action":"decline"}');
    });
  });
});

describe("a file that is changed by hand while its approval waits", () => {
  const edit = (old_text, new_text) => ["files__edit_file", { path: "a.txt", old_text, new_text }];
  it.each([
    ["a write", write("a.txt"), "mine\n", true],
    ["a delete", ["files__delete", { path: "a.txt" }], "mine\n", true],
    ["an edit of those lines", edit("two", "2"), "one\nmine\n", true],
    ["an edit of other lines", edit("two", "2"), "mine\ntwo\n", undefined],
  ])("marks %s as outdated just if it will not go in", async (_, call, byHand, outdated) => {
    const replies = [calls(["files__read_file", { path: "a.txt" }]), calls(call), "Done."];
    const place = await testService(replies, { config: FILES, files: { "a.txt": "one\ntwo\n" } });
    const { session } = await place.alice.json("/v1/runs", { prompt: "Go." });
    const marks = async () =>
      [await place.bob.json(`/v1/sessions/${session}`), ...(await place.bob.json("/v1/sessions")).sessions].map(
        ({ pending }) => pending[0].outdated,
      );
    expect(await marks()).toEqual([undefined, undefined]);
    place.write("a.txt", byHand);
    expect(await marks()).toEqual([outdated, outdated]);
    await place.bob.json(`/v1/sessions/${session}/answer`, { accept: true });
    expect(place.read("a.txt")).toBe(outdated ? byHand : "mine\n2\n");
  });

  it.each([
    ["an edit", edit("two", "2"), "one\ntwo // mine\n"],
    ["a write", write("a.txt"), "mine\n"],
  ])("keeps %s outdated when other calls are answered first", async (_, call, byHand) => {
    const replies = [calls(["files__read_file", { path: "a.txt" }]), calls(write("b"), write("c"), call), "Done."];
    const place = await testService(replies, { config: FILES, files: { "a.txt": "one\ntwo\n" } });
    const { session, pending } = await place.alice.json("/v1/runs", { prompt: "Go." });
    const path = `/v1/sessions/${session}`;
    place.write("a.txt", byHand);
    await place.bob.json(`${path}/answer`, { accept: true, calls: [pending[0].call] });
    expect((await place.bob.json(path)).pending.map(({ outdated }) => outdated)).toEqual([undefined, true]);
    await place.bob.json(`${path}/answer`, { accept: true });
    expect([place.read("c"), place.read("a.txt")]).toEqual(["hello\n", byHand]);
  });

  it("is not mistaken for one that the reply's own earlier call has changed", async () => {
    const edits = calls(edit("one", "1"), edit("two", "2"));
    const replies = [calls(["files__read_file", { path: "a.txt" }]), edits, "Done."];
    const place = await testService(replies, { config: FILES, files: { "a.txt": "one two\n" } });
    const { session, pending } = await place.alice.json("/v1/runs", { prompt: "Go." });
    for (const { call } of pending)
      await place.bob.json(`/v1/sessions/${session}/answer`, { accept: true, calls: [call] });
    expect(place.read("a.txt")).toBe("1 2\n");
  });
});

it("an undo of a running session does not advise stopping the service", async () => {
  const { alice, api, service } = await testService([{ text: "Half", break: "stall" }]);
  const { session } = await alice.json("/v1/runs", { prompt: "Talk." }, ASYNC);
  await until(() => api.count === 1);
  const spelling = { undo: "maitre undo", redo: "maitre undo --redo" };
  const undoing = undo({ store: await service.host.store(), session, direction: "undo", spelling });
  await expect(undoing).rejects.toThrow("cancel it on the service's page");
});

describe("a refusal of a call that waits behind another", () => {
  it.each([
    ["cancels a later call at once", false],
    ["leaves a later call that was approved before", true],
  ])("%s", async (_, isApproved) => {
    const replies = [calls(write("a"), write("b"), write("c")), "Done."];
    const { alice, api, exists } = await testService(replies, { config: FILES });
    const { session, pending } = await alice.json("/v1/runs", { prompt: "Go." });
    const answer = (body) => alice.json(`/v1/sessions/${session}/answer`, body);
    const [a, b, c] = pending.map(({ call }) => call);
    if (isApproved) await answer({ accept: true, calls: [c] });
    expect((await answer({ accept: false, reason: "no b", calls: [b] })).pending).toMatchObject([{ call: a }]);
    await answer({ accept: true });
    expect(["a", "b", "c"].map((name) => exists(name))).toEqual([true, false, isApproved]);
    expect(resultsIn(api.requests[1])[2].text).toContain(isApproved ? "Created" : 'and said "no b"');
  });
});

describe("a caller who waits while the service stops", () => {
  it("is not invited to repeat a run or an answer that was taken", async () => {
    const stall = { text: "Half", break: "stall" };
    const { alice, bob, api, close, run } = await testService([calls(write("a.txt")), stall, stall], { config: FILES });
    const { session } = await alice.json("/v1/runs", { prompt: "Write." });
    const waiting = [
      bob.request(`/v1/sessions/${session}/answer`, { accept: true }),
      alice.request("/v1/runs", { prompt: "Talk." }),
    ];
    await until(() => api.count === 3);
    await close();
    const responses = await Promise.all(waiting);
    expect(responses.map(({ status }) => status)).toEqual([202, 202]);
    expect(await Promise.all(responses.map((each) => each.json()))).toEqual([
      { session },
      { session: expect.any(String) },
    ]);
    expect((await run(["sessions", "show", session])).stdout).toMatch(
      /\(yes from bob\) files__write_file path="a.txt"/,
    );
  });
});

describe("a cancel", () => {
  it("interrupts a run, or closes what waits, and a restart takes up neither", async () => {
    const replies = [{ text: "Half", break: "stall" }, calls(write("a.txt"))];
    const { alice, bob, api, close, start, log, exists, run } = await testService(replies, { config: FILES });
    const running = await alice.json("/v1/runs", { prompt: "Talk." }, ASYNC);
    await until(() => api.count === 1);
    const waiting = await alice.json("/v1/runs", { prompt: "Write." });
    for (const { session } of [running, waiting, waiting]) {
      expect(await bob.json(`/v1/sessions/${session}/cancel`, "")).toMatchObject({
        status: "interrupted",
        pending: [],
      });
      expect(log(session).at(-1)).toMatchObject({ reason: "interrupted", user: "bob" });
      const { events } = await alice.json(`/v1/sessions/${session}`);
      expect(events.slice(-2)).toMatchObject([{ type: "cancel", user: "bob" }, { type: "result" }]);
      expect((await run(["sessions", "show", session])).stdout).toContain("(interrupted by bob)");
    }
    expect(await refusalOf(bob.request(`/v1/sessions/${waiting.session}/answer`, { accept: true }))).toBe(
      "409 not_waiting",
    );
    await close();
    expect((await (await start()).bob.json("/v1/sessions?status=interrupted")).sessions).toHaveLength(2);
    expect([api.count, exists("a.txt")]).toEqual([2, false]);
  });
});

describe("a session's servers", () => {
  const config = { servers: { web: node("test/runtime/page-server.mjs") } };
  const replies = (request) => {
    const [result] = resultsIn(request);
    return result ? result.text : calls(["web__open", { page: "mine" }]);
  };

  it("are its own, and are kept between its runs", async () => {
    const { alice, bob } = await testService(replies, { config });
    const first = await alice.json("/v1/runs", { prompt: "Open." });
    const other = await bob.json("/v1/runs", { prompt: "Open." });
    const again = await alice.json("/v1/runs", { prompt: "Open.", session: first.session });
    expect(other.text).toMatch(/^blank/);
    expect(other.text).not.toBe(first.text);
    expect(again.text).toBe(first.text.replace("blank", "mine"));
  });

  it("end once it has been idle for the stated time", async () => {
    const { alice } = await testService(replies, { config, limits: { keepMs: 1 } });
    const pid = Number((await alice.json("/v1/runs", { prompt: "Open." })).text.split(" ").at(-1));
    await until(() => !isAlive(pid));
  });

  it.each([
    ["are kept while an approval waits", 3_600_000, "mine"],
    ["are ended under an approval that waits too long, and the model is told", 1, "blank"],
  ])("%s", async (_, keepMs, page) => {
    const tools = [appTool("send", () => "sent", { readOnly: false })];
    const turns = [calls(["web__open", { page: "mine" }]), calls(["app__send"]), calls(["web__look"]), "Done."];
    const { alice, bob, api } = await testService(turns, { config, tools, limits: { keepMs } });
    const { session } = await alice.json("/v1/runs", { prompt: "Open." });
    const pid = Number(resultsIn(api.requests[1])[0].text.split(" ").at(-1));
    await until(() => isAlive(pid) === keepMs > 1);
    await bob.json(`/v1/sessions/${session}/answer`, { accept: true });
    expect(resultsIn(api.requests[3])[0].text).toMatch(`${page} in`);
    expect(JSON.stringify(api.requests[2]).includes("has lost its state")).toBe(page === "blank");
  });
});

describe("the list", () => {
  it("pages without skipping or repeating, while sessions change", async () => {
    const { alice, bob } = await testService(() => "Done.");
    const ids = [];
    for (const user of [alice, alice, bob, alice, alice])
      ids.unshift((await user.json("/v1/runs", { prompt: "Go." })).session);
    const first = await bob.json("/v1/sessions?limit=2");
    await alice.json("/v1/runs", { prompt: "Again.", session: ids.at(-1) });
    const rest = await bob.json(`/v1/sessions?limit=3&cursor=${first.next}`);
    expect([...first.sessions, ...rest.sessions].map(({ id }) => id)).toEqual(ids);
    expect([rest.next, rest.sessions.at(-1).turns]).toEqual([undefined, 2]);
    expect((await alice.json("/v1/sessions?user=bob")).sessions).toMatchObject([{ id: ids[2] }]);
  });

  it("reads a log again only once it has changed", async () => {
    const { alice, service } = await testService(() => "Done.");
    const { session } = await alice.json("/v1/runs", { prompt: "Go." });
    await alice.json("/v1/runs", { prompt: "Go." });
    await alice.json("/v1/sessions");
    await alice.json("/v1/runs", { prompt: "Again.", session });
    const view = vi.spyOn(await service.host.store(), "view");
    for (const _ of [1, 2]) await alice.json("/v1/sessions");
    expect(view.mock.calls).toEqual([[session]]);
  });

  it("leaves out the operator's own sessions, but not one that waits for anyone", async () => {
    const tools = [appTool("send", () => "sent", { readOnly: false })];
    const { alice, dir, env } = await testService(["Private.", calls(["app__send"]), "Sent."], { tools });
    const host = openHost(await configFromObject({}, { workspace: dir, env }), { tools });
    const own = await host.run("My diary.");
    const cron = await host.run("Send.", { onAsk: "wait" });
    await host.close();
    expect((await alice.json("/v1/sessions")).sessions).toMatchObject([{ id: cron.session }]);
    for (const [path, body] of [[""], ["/events"], ["/cancel", ""], ["/answer", { accept: true }]]) {
      expect(await refusalOf(alice.request(`/v1/sessions/${own.session}${path}`, body))).toBe("404 no_session");
    }
    expect(await refusalOf(alice.request("/v1/runs", { prompt: "Tell.", session: own.session }))).toBe(
      "404 no_session",
    );
    expect((await alice.json(`/v1/sessions/${cron.session}/answer`, { accept: true })).text).toBe("Sent.");
  });
});
