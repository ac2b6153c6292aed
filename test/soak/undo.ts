import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { CLI } from "../support/project.ts";
import { marksAt, PATHS } from "./files.ts";

const isOwn = (mark) => /^<(sub)?main_/.test(mark);

/** After an undo all that others wrote is there. The session's own marks are gone, or their files named with exit 1. */
export async function checkUndo(session, { workspace, env }, carried, note) {
  const others = [...marksAt(workspace)].filter((mark) => !isOwn(mark));
  const options = { cwd: workspace, env, timeout: 120_000 };
  const undo = promisify(execFile)(process.execPath, [CLI, "undo", session, "--yes"], options);
  const { code = 0, stdout, stderr } = await undo.catch((error) => error);
  const told = `The undo ended with ${code}:\n${stdout}${stderr}`;
  const leftAlone = stderr.match(/(?:Left alone|Restored only in part): .*/g)?.join("\n") ?? "";
  assert.equal(code, leftAlone ? 1 : 0, told);

  const now = marksAt(workspace);
  for (const mark of others) assert.ok(now.has(mark), `${mark} was lost in an undo. ${told}`);
  const restored = PATHS.filter((path) => !leftAlone.includes(path));
  for (const mark of [...marksAt(workspace, restored)].filter(isOwn))
    assert.ok(carried.has(mark), `${mark} was not taken back. ${told}`);

  note(`undo: exit ${code}`);
  for (const _ of others) note("undo: a line of another actor stayed");
  for (const [, action] of stdout.matchAll(/^ {2}(merge|revert|recreate|delete) /gm)) note(`undo: ${action}`);
}
