import fc from "fast-check";
import { expect, test } from "vitest";
import { play } from "./play.ts";

const RUNS = { seed: Number(process.env.MAITRE_TEST_SEED ?? 1), numRuns: Number(process.env.MAITRE_TEST_RUNS ?? 120) };

const words = (...parts) =>
  fc
    .tuple(...parts.map((part) => (typeof part === "string" ? fc.constant(part) : part)))
    .map((all) => all.filter(Boolean).join(" "));
const sometimes = (part) => fc.oneof({ arbitrary: fc.constant(""), weight: 2 }, { arbitrary: part, weight: 1 });
const name = fc.constantFrom("a", "b", "c");
const place = fc.constantFrom("0", "3", "99");
const save = words("user", name, place);
const work = fc.oneof(
  { arbitrary: words("edit", name, place), weight: 3 },
  { arbitrary: words("move", name, name), weight: 2 },
  { arbitrary: words("rework", name, name, place), weight: 2 },
  { arbitrary: words("delete", name), weight: 1 },
);
const call = fc.oneof(
  words("tool", work),
  words(fc.constantFrom("command", "script"), work, sometimes(words("+", save))),
);
const flags = words(
  ...["only", "keep"].map((flag) => sometimes(name.map((one) => `${flag}=${one}`))),
  sometimes(words("force")),
);
const step = fc.oneof(
  { arbitrary: call, weight: 4 },
  { arbitrary: words("message"), weight: 1 },
  { arbitrary: save, weight: 2 },
  { arbitrary: words("undo", flags, sometimes(words("back"))), weight: 4 },
  { arbitrary: words("redo", flags), weight: 3 },
);
const sequence = fc
  .tuple(fc.array(call, { minLength: 1, maxLength: 3 }), fc.array(step, { maxLength: 12, size: "max" }))
  .map((parts) => parts.flat());

test("any sequence of calls, hand edits, undos and redos keeps undo's promises", async () => {
  await fc.assert(
    fc.asyncProperty(sequence, async (steps) => void (await play(steps))),
    RUNS,
  );
});

test.each(
  Object.entries({
    "a file that the user made during a command, and that was then moved, is asked about":
      "script edit a 0 + user c 0; tool move c d; undo",
    "a hand edit in a moved file is safe after a forced undo and its redo":
      "command edit c 0; user c 0; command move c a; undo force back; undo",
    "what the user may have saved is still asked about after a forced redo":
      "script edit c 3 + user b 3; undo; redo force; undo",
    "an edited move onto another file is not redone at one end only": "command rework b a 0; undo; user a 3; redo",
    "an edited move onto another file is kept at both ends": "script rework b a 99; undo keep=b",
    "force does not replace a file that is kept": "script rework a c 3; command rework b a 0; undo keep=b force",
    "a move is not taken for that of the file which it replaced": "tool move a c; tool move b c; undo; redo keep=c",
    "a file is followed through the name of one that it replaced":
      "tool rework a b 99; tool rework b c 3; undo; redo; command edit c 0; undo; undo keep=a",
    "to keep a move keeps the one that it depends on": "tool move a c; tool rework b a 0; undo; redo keep=c",
    "a move is not undone from under a later one": "tool rework a c 0; message; tool move c d; undo only=a; undo",
    "a redo does not lift what an undo left over a later message":
      "tool move b c; tool edit c 99; user b 3; undo; tool rework a c 0; redo force",
    "force does not bring back an earlier message that has been undone":
      "tool edit a 0; message; tool edit a 99; user a 99; undo; undo; undo force",
    "the diff is empty after force has passed over a name that the user took":
      "tool edit c 99; script rework c a 0; user c 3; tool delete c",
    "a move's old name is not deleted again while its new one cannot be redone":
      "tool move a c; user c 3; undo; undo force; tool edit c 99; redo; redo",
    "the diff is empty after force has removed a file of the user's": "command move b c; tool move c a; user c 0",
    "the diff is empty after force has gone back past two hand edits":
      "script move a b; user a 3; tool edit a 0; user a 99",
    "the diff is empty after force has passed over a file that came and went":
      "command edit c 3; user c 3; command move c a",
  }),
)("%s", (_, steps) => play(steps.split("; ")));

test("a hand edit comes back in a file that the agent made and then deleted", async () => {
  const { c } = await play(["tool edit c 0", "user c 0", "command delete c", "undo"]);
  expect(c?.[0]).toMatch(/^user/);
});
