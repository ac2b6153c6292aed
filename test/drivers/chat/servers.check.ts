import { expect, test } from "vitest";
import { CLI } from "../../support/project.ts";
import { openChat } from "./open-chat.ts";

/** A server that starts only once the file `mended` exists. */
const broken = {
  command: "sh",
  args: ["-c", `test -e mended && exec "${process.execPath}" "${CLI}" server calculator`],
};

test("a required server that has been mended starts at the next message", async () => {
  const t = await openChat(["Done."], { config: { servers: { sums: broken } } });
  t.send("Go");
  await t.waitFor("/continue starts it again");
  t.write("mended", "");
  t.send("/continue");
  await t.waitFor("Done.");
  expect(t.api.requests[0].tools.map(({ name }) => name)).toContain("sums__calculate");
});

test("an optional one starts when the config is applied", async () => {
  const t = await openChat(["Done."], { config: { servers: { sums: { ...broken, optional: true } } } });
  await t.waitFor("did not start");
  t.write("mended", "");
  t.send("/reload");
  await t.waitFor("Restarted sums.");
  t.send("Go");
  await t.waitFor("Done.");
  expect(t.api.requests[0].tools.map(({ name }) => name)).toContain("sums__calculate");
});
