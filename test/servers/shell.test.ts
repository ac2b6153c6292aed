import { symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { shell } from "../../servers/shell/index.ts";
import { createOutput } from "../../servers/shell/output.ts";
import { tempFolder, until } from "../support/project.ts";
import { connect, isRunning } from "./connect.ts";

const idIn = (text) => /job-\d+/.exec(text)[0];
const pidIn = ({ exists, read }) => until(() => exists("pid") && read("pid").trim());

test("output keeps its order, and the exit code is the true one", async () => {
  const { ok, fails, dir } = await connect(shell, { files: { "sub/a": "" } });
  expect(await fails("run", { command: "echo 1; echo 2 >&2; printf '\\033[31m3\\033[0m'; exit 7" })).toBe(
    "1\n2\n3\n[exit code 7]",
  );
  expect(await fails("run", { command: "kill -KILL $$" })).toBe("[exit code 137 (SIGKILL)]");
  expect(await fails("run", { command: "if" })).toMatch(/syntax error.*\[exit code 2\]/is);
  expect(await ok("run", { command: "pwd", cwd: "sub" })).toBe(`${dir}/sub\n[exit code 0]`);
  expect(await fails("run", { command: "pwd", cwd: "sub/a" })).toContain("is not a folder");
  expect(await fails("run", { command: "x".repeat(130_000) })).toContain("Write it to a file");
});

test("sh is used where there is no bash", async () => {
  const bin = tempFolder();
  symlinkSync(process.execPath, join(bin, "node"));
  const { fails } = await connect(shell, { env: { PATH: bin } });
  expect(await fails("run", { command: 'echo "$0" >&2; exit 3' })).toBe("/bin/sh\n[exit code 3]");
});

test("there is no terminal, input, pager or editor to wait for", async () => {
  const { ok, fails } = await connect(shell, { env: { PAGER: "less", GIT_EDITOR: "vi" } });
  expect(await fails("run", { command: "read x </dev/tty" })).toContain("/dev/tty");
  expect(await ok("run", { command: "cat; echo $PAGER $GIT_EDITOR $GIT_TERMINAL_PROMPT" })).toBe(
    "cat true 0\n[exit code 0]",
  );
});

test("NO_COLOR is the user's to set, and colours are taken out of the output", async () => {
  const command = String.raw`printf '\033[31m%s\033[0m\n' "[$NO_COLOR]"`;
  expect(await (await connect(shell)).ok("run", { command: `${command}; ! printenv NO_COLOR` })).toBe(
    "[]\n[exit code 0]",
  );
  expect(await (await connect(shell, { env: { NO_COLOR: "yes" } })).ok("run", { command })).toBe(
    "[yes]\n[exit code 0]",
  );
});

test("a time-out ends the command and its children, and keeps what it printed", async () => {
  const server = await connect(shell);
  const command = "sleep 600 & echo $! > pid; echo begun; wait";
  expect(await server.fails("run", { command, timeout: "1500ms" })).toMatch(
    /^begun\n\[Timed out after 1.5s.*exit code 143/,
  );
  expect(isRunning(server.read("pid"))).toBe(false);
  for (const timeout of [120_000, "soon", 0])
    expect(await server.fails("run", { command, timeout })).toContain("give seconds");
});

test.each(["sleep 600", "while :; do echo more; sleep 0.05; done"])(
  "a call returns though a child holds the pipe, and closing ends the child: %s",
  async (child) => {
    const { ok, read, client } = await connect(shell);
    expect(await ok("run", { command: `${child} & echo $! > pid; echo done` })).toMatch(
      /done\n.*exit code 0.*still running, as job-\d+/s,
    );
    expect(isRunning(read("pid"))).toBe(true);
    await client.close();
    await until(() => !isRunning(read("pid")));
  },
);

test("a flood gives its two ends, a count of what was dropped, and the true exit code", async () => {
  const { fails } = await connect(shell);
  const text = await fails("run", { command: "echo first; yes | head -c 100000000; echo last; exit 3" });
  expect(text).toMatch(/^first\ny\n.*\[99980011 bytes left out, of which \d{8} are dropped.*last\n\[exit code 3\]$/s);
  expect(text.length).toBeLessThan(21_000);
});

test("what was left out of long output can be read by offset", async () => {
  const { ok } = await connect(shell);
  const command = "i=10000; while [ $i -lt 20000 ]; do echo $i; i=$((i+1)); done";
  const [, id] = /use output with id (job-\d+) and offset 6000/.exec(await ok("run", { command }));
  expect(await ok("output", { id, offset: 6000 })).toMatch(/^11000\n11001\n.*use offset 26000/s);
});

test("output that is read as it arrives is whole, wherever its characters are split", () => {
  const isWhole = fc.property(
    fc.string({ unit: fc.constantFrom("a", "é", "日", "😀") }),
    fc.integer({ min: 1, max: 5 }),
    (text, size) => {
      const [output, bytes] = [createOutput("job"), Buffer.from(text)];
      let read = "";
      for (let at = 0; at < bytes.length; at += size) {
        output.append(bytes.subarray(at, at + size));
        read += output.takeNew(false);
      }
      expect(read).toBe(text);
    },
  );
  fc.assert(isWhole, { seed: 1 });
});

test("paging through a flood steps over what was dropped, to the end", () => {
  const output = createOutput("job");
  for (let chunk = 0; chunk < 100; chunk++) output.append(Buffer.from("日".repeat(20_000)));
  output.append(Buffer.from("end"));
  const pages = [];
  for (let offset = "0"; offset; offset = /use offset (\d+)/.exec(pages.at(-1))?.[1])
    pages.push(output.pageAt(Number(offset)));
  expect(pages.filter((page) => page.includes("bytes dropped"))).toHaveLength(1);
  expect(pages.at(-1)).toMatch(/日end$/);
});

test("a background job gives only its new output, can be waited for, and can be stopped", async () => {
  const server = await connect(shell);
  const { ok, fails, write } = server;
  const command = "while [ ! -e go ]; do sleep 0.05; done; echo went; exit 4";
  const [, id] = /(job-\d+) has been running/.exec(await ok("run", { command, background: true }));
  write("go", "");
  expect(await ok("output", { id, wait: 60 })).toBe("went\n[exit code 4]");
  expect(await ok("output", { id })).toBe("[exit code 4]");

  const second = idIn(await ok("run", { command: "sleep 600 & echo $! > pid; wait", background: true }));
  const pid = await pidIn(server);
  expect(await fails("stop", { id: "job-9" })).toContain(`Running now: ${second}`);
  expect(await ok("stop", { id: second })).toContain("Stopped.");
  expect(isRunning(pid)).toBe(false);
});

test("a running command sends progress, and cancelling it ends it", async () => {
  const server = await connect(shell);
  const [cancel, progress] = [new AbortController(), []];
  const options = { signal: cancel.signal, onprogress: (update) => progress.push(update) };
  const call = server.call("run", { command: "printf 'one\\ntwo\\nthr'; echo $$ > pid; sleep 600" }, options);
  const pid = await pidIn(server);
  expect(await until(() => progress.find((update) => update.message))).toMatchObject({ message: "two" });
  expect(progress[0].progress).toBe(1);
  cancel.abort();
  await expect(call).rejects.toThrow();
  await until(() => !isRunning(pid));
});

test("the id of an earlier server's job names none of this one's, and is said to have been ended", async () => {
  const [earlier, later] = [await connect(shell), await connect(shell)];
  const id = idIn(await earlier.ok("run", { command: "sleep 600", background: true }));
  await later.ok("run", { command: "echo hi" });
  expect(await later.fails("output", { id })).toMatch(/There is no job.*maitre last exited.*it was ended then/);
});

test("a progress bar leaves its last frame, and a count of the others", async () => {
  const { ok } = await connect(shell);
  const command =
    "echo start; i=0; while [ $i -lt 3000 ]; do i=$((i+1)); printf '\\r[#####] %s of 3000' $i; done; echo";
  expect(await ok("run", { command })).toBe(
    "[Lines overwritten after a carriage return, and left out: 2999]\nstart\n[#####] 3000 of 3000\n[exit code 0]",
  );
});

test.each([
  ["a\r\nb\r\r\nc\r\n", "a\r\nb\r\r\nc\r\n"],
  ["é\n1%\r2%\r日\r\nz", "é\n日\r\nz"],
  ["1%\r\x1b[K2%\r", "2%\r"],
])("only text after a carriage return overwrites a line, however %j arrives", (printed, shown) => {
  const bytes = Buffer.from(printed);
  for (const size of [1, 2, 3, 100]) {
    const output = createOutput("job");
    for (let at = 0; at < bytes.length; at += size) output.append(bytes.subarray(at, at + size));
    expect(output.pageAt(0)).toBe(shown);
  }
});

test("a bar that was read half way gives its newer frame next, and its last whole frame as progress", () => {
  const output = createOutput("job");
  output.append(Buffer.from("start\n\r10%"));
  expect(output.takeNew(false)).toBe("start\n10%");
  output.append(Buffer.from("\r20%\r30%"));
  expect([output.lastLine(), output.takeNew(false)]).toEqual(["20%", expect.stringMatching(/\]\n30%$/)]);
});
