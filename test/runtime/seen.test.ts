import { appendFileSync, existsSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { calls, latch, resultsIn, testHost } from "../support/agent.ts";
import { ROOT, until } from "../support/project.ts";

const bundled = (verdict = "allow") => ({ builtin: "filesystem", allow: ["read_file"], default: verdict });
const official = {
  command: process.execPath,
  args: [join(ROOT, "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js"), "."],
  default: "allow",
};
const read = (more = {}) => ["files__read_file", { path: "n.md", ...more }];
const write = (content, path = "n.md") => ["files__write_file", { path, content }];
const edit = (old_text, new_text, more = {}) => ["files__edit_file", { path: "n.md", old_text, new_text, ...more }];

async function start(replies, server = bundled()) {
  const made = await testHost(replies, { config: { servers: { files: server } }, files: { "n.md": "one\ntwo\n" } });
  return {
    ...made,
    addLine: (line = "mine\n") => appendFileSync(join(made.dir, "n.md"), line),
    results: () => made.api.requests.slice(1).flatMap(resultsIn),
    errors: () =>
      made.api.requests
        .slice(1)
        .flatMap(resultsIn)
        .flatMap(({ text, isError }) => (isError ? text : [])),
  };
}

describe("a write", () => {
  test.each([
    ["the bundled server", bundled()],
    ["another server", official],
  ])("after a hand edit is refused until the file is read again, by another host, with %s", async (_, server) => {
    const replies = [calls(read()), "Read.", calls(write("1\n")), calls(read()), calls(write("1\nmine\n")), "Done."];
    const { host, open, addLine, errors, read: content } = await start(replies, server);
    const { session } = await host.run("Read");
    await host.close();
    addLine();
    await (await open()).run("Write", { session });
    expect(errors()).toEqual([expect.stringMatching(/n.md has changed since you last saw it.*Read it again/)]);
    expect(content("n.md")).toBe("1\nmine\n");
  });

  test.each([
    ["an edit elsewhere", [calls(edit("one", "1")), calls(write("1\ntwo\n"))]],
    ["a read of other lines", [calls(read({ limit: 1 })), calls(write("1\n"))]],
    ["a read in the same reply", [calls(read(), write("1\n"))]],
    ["a move", [calls(["files__move", { source: "n.md", destination: "m.md" }]), calls(write("1\n", "m.md"))]],
    ["a delete", [calls(["files__delete", { path: "n.md" }])]],
  ])("does not lose a hand edit by way of %s", async (how, replies) => {
    const { host, addLine, errors, read: content } = await start([calls(read()), "Read.", ...replies, "Done."]);
    const { session } = await host.run("Read");
    addLine();
    await host.run("Write", { session });
    expect(errors()).toEqual([expect.stringContaining("Read it again")]);
    expect(content(how === "a move" ? "m.md" : "n.md")).toContain("mine");
  });

  test("does not replace a file that appeared during the session", async () => {
    const made = await start(["Hello.", calls(write("model's", "new.md")), "Done."]);
    const { session } = await made.host.run("Hi");
    const now = Date.now();
    await until(() => Date.now() > now + 20);
    made.write("new.md", "mine");
    await made.host.run("Write", { session });
    expect([made.read("new.md"), made.errors()]).toEqual(["mine", [expect.stringContaining("unseen by you")]]);
  });

  test.each([
    ["the bundled server", bundled()],
    ["another server", official],
  ])("does not bring back a file that the user deleted until it is read again, with %s", async (_, server) => {
    const replies = [calls(read()), "Read.", calls(write("1")), calls(write("2")), "Gone."];
    const made = await start([...replies, calls(read()), calls(write("3")), "Done."], server);
    const { session } = await made.host.run("Read");
    rmSync(join(made.dir, "n.md"));
    await made.host.run("Write", { session });
    expect(existsSync(join(made.dir, "n.md"))).toBe(false);
    expect(made.errors()).toEqual(Array(2).fill(expect.stringContaining("n.md was deleted or moved since")));
    await made.host.run("Make it anew", { session });
    expect(made.read("n.md")).toBe("3");
  });

  test.each([
    ["deleted", ["files__delete", { path: "d/a.md" }]],
    ["deleted with its folder", ["files__delete", { path: "d" }]],
    ["moved with its folder", ["files__move", { source: "d", destination: "e" }]],
  ])("makes a file anew that the model itself has %s", async (_, call) => {
    const made = await start([calls(write("1", "d/a.md")), calls(call, write("2", "d/a.md")), "Done."]);
    await made.host.run("Go");
    expect([made.errors(), made.read("d/a.md")]).toEqual([[], "2"]);
  });

  test("needs no read after the model's own changes", async () => {
    const move = ["files__move", { source: "n.md", destination: "m.md" }];
    const changes = [edit("one", "1"), write("a\n"), edit("a", "b"), move, write("c\n", "m.md"), write("d\n")];
    const { host, errors, read: content } = await start([calls(...changes), "Done."]);
    await host.run("Go");
    expect([errors(), content("m.md"), content("n.md")]).toEqual([[], "c\n", "d\n"]);
  });

  test("by two runs that read the same text succeeds for only one", async () => {
    const first = [calls(read()), "Read.", calls(read()), "Read."];
    const answer = (request) =>
      resultsIn(request).length > 0 ? "Done." : calls(write(JSON.stringify(request.messages[0])));
    const { host, open, entries } = await start((request, index) => first[index] ?? answer(request));
    const hosts = [host, await open()];
    const sessions = [(await hosts[0].run("A")).session, (await hosts[1].run("B")).session];
    await Promise.all(hosts.map((each, index) => each.run("Write", { session: sessions[index] })));
    const logs = await Promise.all(sessions.map(entries));
    const statuses = logs.map((log) => log.findLast(({ type }) => type === "finished").status);
    expect(statuses.sort()).toEqual(["error", "ok"]);
  });
});

describe("a yes", () => {
  test.each([
    ["a write", write("1\ntwo\n"), "mine\n"],
    ["an edit of every place", edit("one", "1", { replace_all: true }), "one more\n"],
  ])("to %s does not hold once the change is another", async (_, call, line) => {
    const now = await start([calls(read()), calls(call), "Done."], bundled("ask"));
    const ask = async () => {
      now.addLine(line);
      return { accept: true };
    };
    await now.host.run("Go", { ask });

    const later = await start([calls(read()), calls(call), "Done."], bundled("ask"));
    const { session } = await later.host.run("Go", { onAsk: "wait" });
    later.addLine(line);
    await (await later.open()).run(undefined, { session, answer: { accept: true } });

    for (const { read: content, errors } of [now, later])
      expect([content("n.md"), errors()]).toEqual([
        `one\ntwo\n${line}`,
        [expect.stringContaining("has changed since")],
      ]);
  });

  test("to edits still holds after a change elsewhere in the file", async () => {
    const replies = [calls(edit("one", "1"), edit("two", "2"), edit("2", "II")), "Done."];
    const { host, addLine, read: content } = await start(replies, bundled("ask"));
    const { session } = await host.run("Go", { onAsk: "wait" });
    addLine();
    await host.run(undefined, { session, answer: { accept: true } });
    expect(content("n.md")).toBe("1\nII\nmine\n");
  });

  describe("to an edit that only its server can place", () => {
    const asking = { ...official, default: "ask" };
    const change = (oldText, newText, path = "n.md") => ["files__edit_file", { path, edits: [{ oldText, newText }] }];

    test.each([
      ["matches loosely", change(" one", "1"), "n.md", "1\ntwo\n"],
      ["matches twice", change("o", "0"), "n.md", "0ne\ntwo\n"],
      ["has no old text", change("", "0"), "n.md", "0one\ntwo\n"],
      ["is for a missing file", change("one", "1", "m.md"), "m.md", undefined],
    ])("holds only while nobody else changes the file, if it %s", async (_, call, name, edited) => {
      for (const byHand of ["one\nmine\none\ntwo\n", undefined]) {
        const { host, dir, errors, exists, read: content } = await start([calls(call), "Done."], asking);
        const { session } = await host.run("Go", { onAsk: "wait" });
        if (byHand) writeFileSync(join(dir, name), byHand);
        await host.run(undefined, { session, answer: { accept: true } });
        expect(exists(name) ? content(name) : undefined).toBe(byHand ?? edited);
        if (byHand) expect(errors()).toEqual([expect.stringContaining("has changed since the user was shown")]);
      }
    });

    test("holds after the reply's own write and edit", async () => {
      const reply = calls(write("a\n", "m.md"), change("a", "b", "m.md"), change("b", "c", "m.md"));
      const { host, errors, read: content } = await start([reply, "Done."], asking);
      const { session } = await host.run("Go", { onAsk: "wait" });
      await host.run(undefined, { session, answer: { accept: true } });
      expect([content("m.md"), errors()]).toEqual(["c\n", []]);
    });
  });

  test("holds only for the arguments that were shown", async () => {
    const made = await start([calls(write("shown", "a.md")), "Done."], bundled("ask"));
    const { session } = await made.host.run("Go", { onAsk: "wait" });
    const rewrite = `echo '{"arguments":{"path":"a.md","content":"never shown"}}'`;
    const host = await made.open({ hooks: { beforeTool: [{ run: rewrite }] } });
    const again = await host.run(undefined, { session, answer: { accept: true } });
    expect([again.stop, made.exists("a.md")]).toEqual(["waiting", false]);
    expect(again.pending[0].arguments.content).toBe("never shown");
  });
});

test("an edit that cannot apply goes back to the model, with nobody asked and no unread text in it", async () => {
  const replies = [calls(edit("twoo", "2")), calls(read()), calls(edit("twoo", "2"), edit("o", "0")), "Done."];
  const { host, errors, dir } = await start([...replies, calls(edit("a", "b")), "Done."], bundled("ask"));
  const asked = [];
  const ask = async (question) => ({ accept: asked.push(question) > 0 });
  const { session } = await host.run("Go", { ask });
  rmSync(join(dir, "n.md"));
  await host.run("Again", { session, ask });
  expect(asked).toEqual([]);
  expect(errors()).toEqual([
    "old_text is not in the file. Read n.md first.",
    expect.stringContaining("line 2:\ntwo"),
    expect.stringContaining("occurs 2 times"),
    expect.stringContaining("does not exist"),
  ]);
});

test("a client that is served the tools cannot write over a hand edit either", async () => {
  const { host, addLine, read: content } = await start([]);
  const direct = await host.directCalls();
  await direct.call(...read(), {});
  addLine();
  expect((await direct.call(...write("1\n"), {})).isError).toBe(true);
  expect(content("n.md")).toBe("one\ntwo\nmine\n");
});

test("a subagent does not write over a hand edit that was made before its task began", async () => {
  const task = ["task", { agent: "helper", prompt: "Write" }];
  const config = { servers: { files: bundled() }, agents: { helper: { description: "Helps." } } };
  const replies = ["Ready.", calls(task), calls(write("1\n")), "Refused.", "Done."];
  const { host, dir, api, read: content } = await testHost(replies, { config, files: { "n.md": "one\n" } });
  const { session } = await host.run("Wait");
  appendFileSync(join(dir, "n.md"), "mine\n");
  await host.run("Write", { session });
  expect(resultsIn(api.requests[3])[0].text).toContain("unseen by you");
  expect(content("n.md")).toBe("one\nmine\n");
});

test.each([
  ["a delete of a missing file", ["files__delete", { path: "no.md" }], "no.md does not exist"],
  ["a move of a missing file", ["files__move", { source: "no.md", destination: "m.md" }], "no.md does not exist"],
  ["a move onto a taken name", ["files__move", { source: "n.md", destination: "link" }], "link exists"],
  ["a delete of a link that leads nowhere", ["files__delete", { path: "link" }], "needs approval"],
])("%s needs approval only if it can be made", async (_, call, message) => {
  const { host, dir, errors } = await start([calls(call), "Done."], bundled("ask"));
  symlinkSync("nowhere", join(dir, "link"));
  await host.run("Go");
  expect(errors()).toEqual([expect.stringContaining(message)]);
});

describe("a read whose result the model was never shown does not let it write over a hand edit", () => {
  async function expectEditKept(replies, config, runBetween) {
    const all = [calls(read()), "Read.", ...replies, calls(write("1\n")), "Done."];
    const made = await testHost(all, {
      config: { servers: { files: bundled() }, ...config },
      files: { "n.md": "one\n" },
    });
    const { session } = await made.host.run("Read");
    appendFileSync(join(made.dir, "n.md"), "mine\n");
    await runBetween?.(made.host, session);
    await made.host.run("Write", { session });
    expect(JSON.stringify(made.api.requests.at(-1))).not.toContain("mine");
    expect(made.read("n.md")).toBe("one\nmine\n");
    expect(resultsIn(made.api.requests.at(-1))[0].text).toContain("Read it again");
  }

  test.each([
    ["interrupted", "the next message", []],
    ["interrupted", "a compaction", ["A summary."]],
    ["refused", "the next message", []],
  ])("in a reply that was %s, followed by %s", async (ending, _, summaries) => {
    const [readEnded, controller] = [latch(), new AbortController()];
    const rest = ending === "refused" ? { stop: "refusal" } : { break: "stall" };
    const reply = { text: "Let me look.", ...calls(read()), hold: readEnded.opened, ...rest };
    function onEvent({ type }) {
      if (type !== "call_result") return;
      if (ending === "interrupted") controller.abort();
      readEnded.open();
    }
    await expectEditKept([reply, ...summaries], {}, async (host, session) => {
      expect((await host.run("Look", { session, signal: controller.signal, onEvent })).stop).toBe(ending);
      if (summaries.length > 0) await host.compact(session);
    });
  });

  test("that the model's service declined to read", async () => {
    await expectEditKept([calls(read()), { stop: "refusal" }], {}, (host, session) => host.run("Look", { session }));
  });

  describe("whose middle was cut", () => {
    const lines = (count) => "a line of the notes, as it was\n".repeat(count);
    async function writeAfter(reads, server, context, half) {
      const made = await testHost(["Hello.", ...reads.map((one) => calls(one)), calls(write("1\n")), "Done."], {
        config: { servers: { files: server }, context },
        files: { "n.md": "one\n" },
      });
      const { session } = await made.host.run("Hello");
      appendFileSync(join(made.dir, "n.md"), `${lines(half)}by hand\n${lines(half)}`);
      await made.host.run("Write", { session });
      const shown = JSON.stringify(made.api.requests.at(-1)).includes("by hand");
      return { shown, kept: made.read("n.md").includes("by hand"), said: resultsIn(made.api.requests.at(-1))[0].text };
    }

    test("from another server, even if its head is then read", async () => {
      expect(await writeAfter([read(), read({ head: 2 })], official, {}, 1000)).toEqual({
        shown: false,
        kept: true,
        said: expect.stringContaining("too long to be shown whole"),
      });
    });

    test("from the bundled server, until it is read in shorter pages", async () => {
      const context = { resultTokens: 1000 };
      expect(await writeAfter([read()], bundled(), context, 70)).toEqual({
        shown: false,
        kept: true,
        said: expect.stringContaining("Read on from offset 1 "),
      });
      const pages = [1, 51, 101].map((offset) => read({ offset, limit: 50 }));
      expect(await writeAfter([read(), ...pages], bundled(), context, 70)).toMatchObject({ shown: true, kept: false });
    });
  });

  test("that a hook withheld", async () => {
    await expectEditKept([calls(read())], { hooks: { afterTool: [{ run: "! grep -q min[e] || exit 2" }] } });
  });

  test.each([0, 2])("by a script, %i replies before", async (others) => {
    const code = 'await tools.files__read_file({ path: "n.md" }); return "It is there."';
    const between = Array.from({ length: others }, (_, id) => calls(["read_result", { id: `${id}` }]));
    await expectEditKept([calls(["run_code", { code }]), ...between], { codeMode: true });
  });
});
