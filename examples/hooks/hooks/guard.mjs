// Blocks a change that takes the assertions out of a test: a question of content, which a rule on paths cannot ask.
import { json } from "node:stream/consumers";

const { path, content, old_text: before, new_text: after = content } = (await json(process.stdin)).arguments;
const count = (text) => text.match(/\bassert\b/g)?.length ?? 0;

if (/\.test\.\w+$/.test(path) && count(after) < (before === undefined ? 1 : count(before))) {
  console.error(`That would take assertions out of ${path}. Mend the code instead.`);
  process.exitCode = 2;
}
