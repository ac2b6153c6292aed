import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const code = "return (await tools.crm__list({})).customers.filter((each) => each.isActive).length";

/** Records and replays four turns, in which the model lists the customers, searches the list, and counts by a script. */
export async function customers(count, { configure, withModel, maitre, workspace }) {
  const crm = { command: process.execPath, args: [join(import.meta.dirname, "customers.mjs"), String(count)] };
  configure({ servers: { crm: { ...crm, default: "allow" } }, codeMode: true });
  writeFileSync(join(workspace, "a.test.yaml"), "prompt: Count the active customers.\nexpect: { calls: [list, list] }");
  const turns = [
    [{ id: "toolu_all", name: "crm__list", input: {} }],
    [{ name: "read_result", input: { id: "toolu_all", pattern: `Door-${count / 2},` } }],
    [{ name: "run_code", input: { code } }],
  ];
  const recorded = await withModel(["test", "--record"], turns);
  const text = readFileSync(join(workspace, "a.test.recording.yaml"), "utf8");
  const addresses = new Set(text.match(/Door-\d+,/g)).size;
  assert.ok(addresses > 0 && addresses < 300, `The recording has ${addresses} addresses.`);
  const note = `The recording has ${Buffer.byteLength(text)} bytes, and ${addresses} of the addresses.`;
  return { "test --record": { ...recorded, note }, test: await maitre("test") };
}
