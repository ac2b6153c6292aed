import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { readBlob } from "../../../host/adapters/checkpoints/blobs.ts";
import { checkpointRepoOf } from "../../../host/adapters/checkpoints/index.ts";
import { keyOf, readLines } from "../../../host/adapters/checkpoints/ledger.ts";
import { netChanges } from "../../../host/adapters/checkpoints/net-changes.ts";
import { beginRecord } from "../../../host/adapters/checkpoints/record.ts";
import { planUndo } from "../../../host/adapters/checkpoints/undo.ts";
import { createSystem } from "../../../host/adapters/system/index.ts";

const linesOf = (text = "") => text.split("\n").filter(Boolean);

function check(broken: string[], promise: string): void {
  if (broken.length > 0) throw new Error(`${promise}: ${broken.join(", ")}`);
}

/**
 * Plays steps in a workspace that holds the files `a` and `b`, and throws if one breaks a promise of docs/undo.md.
 * Every line is unique, and its first word says who wrote it. The steps are:
 *
 *   message                          the calls that follow belong to a new message
 *   user a 3                         adds a line at this place, or makes the file
 *   tool edit a 3                    the same by a call, which may also `delete a`, `move a c` or `rework a c 3` (both)
 *   command … + user b 0             a command that names its files, and what the user saves meanwhile
 *   script … + user b 0              a command that names none
 *   undo only=a keep=b force         or `redo`; `undo back` is followed at once by a redo
 */
export async function play(steps: string[]): Promise<Record<string, string[]>> {
  const root = fs.mkdtempSync(join(tmpdir(), "maitre-undo-"));
  const system = createSystem(process.env);
  const workspace = join(root, "work");
  fs.mkdirSync(workspace);
  const env = { PATH: process.env.PATH, HOME: root };
  const repo = checkpointRepoOf({ workspace, stateFolder: join(root, "state"), env }, "s", system.spawn);
  const at = (name: string) => join(workspace, name);
  const files = (): Record<string, string[]> =>
    Object.fromEntries(fs.readdirSync(workspace).map((name) => [name, linesOf(fs.readFileSync(at(name), "utf8"))]));
  let [message, serial] = [1, 0];
  /** The lines of the files that the agent deleted, and of those that the user has claimed with `keep`. */
  const [deleted, claimed] = [new Set<string>(), new Set<string>()];
  /** The old lines that a forced redo replaced. If an undo brings them back, its redo takes them away again. */
  const overwritten = new Set<string>();

  function edit(author: string, name: string, place: string): void {
    const lines = files()[name] ?? [];
    const added = Array.from({ length: lines.length > 0 ? 1 : 6 }, () => `${author} ${++serial}`);
    fs.writeFileSync(at(name), `${lines.toSpliced(Number(place), 0, ...added).join("\n")}\n`);
  }

  async function call(step: string): Promise<void> {
    const [[by, verb, name, ...rest], saved] = step.split(" + ").map((part) => part.split(" "));
    const names = verb === "move" || verb === "rework" ? [name, rest[0]] : [name];
    const before = files();
    if (verb !== "edit" && (!before[name] || name === names[1])) return;
    const reach = { paths: by === "tool" ? names : undefined, names: by === "script" ? [] : names, gaps: [] };
    const end = await beginRecord(repo, "s", { id: `s:${message}`, label: `m${message}`, ...reach });
    if (verb !== "edit") for (const line of before[names.at(-1)] ?? []) deleted.add(line);
    if (verb === "delete") fs.rmSync(at(name));
    if (names[1]) fs.renameSync(at(name), at(names[1]));
    if (verb === "edit" || verb === "rework") edit(`m${message}`, names.at(-1), rest.at(-1));
    // What changes at once in a file that the call names counts as the call's.
    if (saved && by !== "tool" && !reach.names.includes(saved[1])) edit("user", saved[1], saved[2]);
    await end();
  }

  async function travel(step: string): Promise<boolean> {
    const [direction, ...flags] = step.split(" ");
    const { only, keep } = Object.fromEntries(flags.map((flag) => flag.split("=")));
    const force = flags.includes("force");
    const whole = await planUndo(repo, direction, force, only && ((path) => path === only)).catch((error) => {
      if (!only || !error.message.startsWith("a move links")) throw error;
    });
    if (!whole || (only && whole.steps.length === 0)) return false;
    const keeps = whole.steps.some(({ path }) => path === keep);
    const plan = keeps ? await whole.keeping([keep]) : whole;
    const before = files();
    const claimedEarlier = new Set(claimed);
    if (keeps) {
      const stepAt = ({ steps }, path) => steps.find((one) => one.path === path);
      for (const { path } of [...whole.steps, ...plan.steps, ...whole.leftovers]) {
        const [was, is] = [stepAt(whole, path), stepAt(plan, path)];
        const whyLeft = ({ leftovers }) => leftovers.find((one) => one.path === path)?.why;
        if (!was === !is && was?.target?.blob === is?.target?.blob && whyLeft(whole) === whyLeft(plan)) continue;
        for (const line of [...(before[path] ?? []), ...contentOf(was?.target), ...contentOf(is?.target)])
          claimed.add(line);
      }
    }
    // A moved file may be named as it was before the move. Then to keep it must save its lines.
    const unsure = plan.steps.flatMap(({ path, unsure }) => (unsure && direction === "undo" ? path : []));
    const cautious = unsure.length > 0 ? (await plan.keeping(unsure)).steps : [];
    const survives = (path: string) => {
      const step = cautious.find((one) => one.path === path);
      return step ? contentOf(step.target) : (before[path] ?? []);
    };
    const paths = unsure.length > 0 ? [...Object.keys(before), ...cautious.map(({ path }) => path)] : [];
    const asked = [...unsure.flatMap((path) => before[path] ?? []), ...paths.flatMap(survives)];
    const isMine = (line: string) => line.startsWith(`${plan.label} `) && !claimed.has(line);
    const recorded = () => readLines(repo.folder).flatMap(({ changes }) => changes);
    const earlier = recorded();
    check([...(await plan.take()).values()], "a step failed");
    // The new end of a kept move may be left alone either way, so only the record shows that it was kept.
    const keys = new Set(recorded().map(keyOf));
    for (const change of keeps ? earlier : [])
      if (!keys.has(keyOf(change))) for (const line of contentOf(change.after)) claimed.add(line);
    const after = files();
    const present = new Set(Object.values(after).flat());
    // To keep a delete makes it the user's own, which the diff leaves out.
    if (keeps) for (const line of deleted) if (!present.has(line)) claimed.add(line);
    // A redo does again what the agent did, and that may be a delete.
    const gone = Object.values(before)
      .flat()
      .filter((line) => !present.has(line) && !(direction === "redo" && deleted.has(line)));
    if (force && direction === "redo") for (const line of gone) if (line.startsWith("old")) overwritten.add(line);
    if (!force)
      check(
        gone.filter((line) => line.startsWith("user") && !asked.includes(line)),
        "the user's lines are lost",
      );
    // What is kept counts as the user's work, which a later force overrides. So does a forced redo any later work.
    if (!force || direction === "undo")
      check(
        gone.filter(
          (line) =>
            line.startsWith("old") &&
            !deleted.has(line) &&
            !(direction === "redo" && overwritten.has(line)) &&
            !(force && claimedEarlier.has(line)),
        ),
        "lines from before the session are lost",
      );
    // The undo of a redo alone does not claim to go back before the message.
    if (direction === "undo" && plan.leftovers.length === 0 && !plan.apart)
      check(
        (only ? [only] : Object.keys(after)).flatMap((path) => after[path] ?? []).filter(isMine),
        "a complete undo left its message's lines",
      );
    if (flags.includes("back") && plan.steps.length > 0) {
      await checkDiff();
      await sleep(5);
      // What a forced redo once replaced is back, and to replace it again takes force again.
      await travel(plan.steps.some(({ marks }) => marks?.doubt) ? "redo force" : "redo");
      const again = files();
      check(
        Object.keys({ ...before, ...again }).filter((name) => String(before[name]) !== String(again[name])),
        "a redo did not bring back",
      );
    }
    return true;
  }

  const contentOf = (entry) => linesOf(entry?.blob && String(readBlob(repo, entry.blob)));

  /** The diff adds each of the agent's lines that is in the workspace, and no other of them. */
  async function checkDiff(): Promise<void> {
    const added = new Map<string, number>();
    const count = (lines: string[], by: number) => {
      for (const line of lines) added.set(line, (added.get(line) ?? 0) + by);
    };
    for (const { before, after } of (await netChanges(repo)).changes) {
      count(contentOf(after), 1);
      count(contentOf(before), -1);
    }
    const present = new Set(Object.values(files()).flat());
    check(
      [...new Set([...added.keys(), ...present])].filter(
        (line) => line.startsWith("m") && !claimed.has(line) && (added.get(line) ?? 0) > 0 !== present.has(line),
      ),
      "the diff is wrong about",
    );
  }

  try {
    for (const name of ["a", "b"]) edit("old", name, "0");
    for (const step of steps) {
      // Changes are told apart by their times, and files by the coarser times of their births.
      await sleep(5);
      const [kind, name, place] = step.split(" ");
      if (kind === "message") message++;
      else if (kind === "user") edit("user", name, place);
      else if (kind !== "undo" && kind !== "redo") await call(step);
      else if (await travel(step)) {
        message++;
        await checkDiff();
      }
    }
    const result = files();
    const undoMore = () => sleep(5).then(async () => (await travel("undo force")) || travel("undo"));
    for (let left = steps.length * 2; await undoMore(); left--)
      check(left > 0 ? [] : ["undo force"], "there is no end to");
    await checkDiff();
    if (claimed.size === 0) {
      const lines = Object.values(files()).flat();
      check(
        lines.filter((line) => line.startsWith("m")),
        "all is undone, but for",
      );
      check(
        (await netChanges(repo)).changes.map(({ path }) => path),
        "all is undone, but the diff shows",
      );
    }
    return result;
  } finally {
    await system.close();
    fs.rmSync(root, { recursive: true, force: true });
  }
}
