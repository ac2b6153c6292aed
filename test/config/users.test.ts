import { join } from "node:path";
import { expect, it } from "vitest";
import { loadConfig } from "../../config/load.ts";
import { checkConsent, giveConsent } from "../../config/trust/index.ts";
import { findPowers } from "../../config/trust/powers.ts";
import { checkUsers } from "../../config/users.ts";
import { project } from "../support/project.ts";

const [A, B] = ["aaaa-0123456789abcdef", "bbbb-0123456789abcdef"];

function load(files, more = {}) {
  const { dir, env } = project(files, more);
  return loadConfig("agent.yaml", { workspace: dir, env });
}

it("takes tokens out of the environment that programs inherit, whatever their names, and masks them", async () => {
  const files = { "agent.yaml": { users: { ada: "${ADA}" } }, ".env": `ADA=${A}\r\n` };
  const config = await load(files, { MAITRE_TOKEN: `${B}\n`, HEADER: `Bearer ${B}` });
  expect(config.users).toEqual({ ada: A, owner: B });
  expect(JSON.stringify([config.env, config.userEnv])).not.toMatch(/0123456789abcdef/);
  expect(config.secrets).toEqual(expect.arrayContaining([A, B]));
});

it("takes the users of the highest layer alone", async () => {
  const config = await load({ "agent.yaml": { users: { ada: A } }, "agent.local.yaml": { users: { bo: B } } });
  expect(config.users).toEqual({ bo: B });
});

it.each([
  [{ ada: "${ADA}" }, "users.ada: The variable ADA is not set."],
  [{ ada: "short" }, "users.ada: A token has 16"],
  [{ ada: A, bo: A }, "users.ada and users.bo have one token"],
])("loads %j for other commands, and refuses it for the service", async (users, message) => {
  const config = await load({ "agent.yaml": { users } });
  expect(() => checkUsers(config.users)).toThrow(message);
});

it("keeps the name owner for MAITRE_TOKEN", async () => {
  await expect(load({ "agent.yaml": { users: { owner: A } } })).rejects.toThrow('"owner" is kept for MAITRE_TOKEN');
});

it.each([
  ["agent.yaml", { users: { ada: "${ADA_TOKEN}", eve: B } }],
  [".env", `ADA_TOKEN=${B}`],
  [".env", `ADA_TOKEN=${A}\nMAITRE_TOKEN=${B}`],
])("asks for consent when %s lets another token in, and does not show it", async (name, content) => {
  const { dir, env, write } = project({ "agent.yaml": { users: { ada: "${ADA_TOKEN}" } }, ".env": `ADA_TOKEN=${A}` });
  const file = join(dir, "agent.yaml");
  await giveConsent(file, await findPowers(file), env);
  write(name, content);
  const { status, missing } = await checkConsent(file, env);
  expect([status, missing.length]).toEqual(["outdated", 1]);
  expect(missing[0].lines[0]).toContain("[secret]");
});
