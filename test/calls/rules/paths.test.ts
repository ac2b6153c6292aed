import { expect, test } from "vitest";
import { rulesFor, toolOf } from "./support.ts";

const files = { "notes/a.md": "", "vault/keys/id": "", "app/config/.env": "", "app/main.ts": "", "plain.txt": "" };
const links = {
  shortcut: "notes",
  "notes/out": "../vault/keys",
  "notes/dangling": "../vault/keys/new",
  "notes/loop": "loop",
  "notes/deep": "../app/config",
  "app/.env": "../plain.txt",
};

test("a path is judged by where it really leads", async () => {
  const server = {
    allow: [{ write: { path: ["notes/**", "*.{md,txt}", "~/drafts/", "app/(auth)/*.ts"] } }],
    deny: [{ write: { path: ["vault/keys/**", "**/.env"] } }],
    default: "ask",
  };
  const { sorted, dir, home } = await rulesFor(server, { files, links });
  const table = {
    allow: [
      "notes",
      "notes/a.md",
      "./notes//new/folder/.hidden",
      "notes/line\nbreak",
      "app/../notes/a.md",
      "shortcut/new.md",
      `${dir}/notes/a.md`,
      `file://${dir}/n%6Ftes/a.md`,
      "../work/README.md",
      "~/drafts/a",
      `${home}/drafts/a`,
      "app/(auth)/page.ts",
      "notes/loop",
      ["notes/a.md", "plain.txt"],
    ],
    ask: [
      "notes/../app/main.ts",
      "notes-old/a.md",
      "app/README.md",
      "../README.md",
      "notes/deep/x",
      "notes/deep/../main.ts",
      "notes/a\0",
      "notes/".repeat(1000),
      ["notes/a.md", "app/main.ts"],
      [],
      [["notes/a.md"]],
      7,
    ],
    deny: [
      "vault/keys",
      "vault/keys/",
      "vault/keys/id",
      "vault/keys/line\nbreak",
      "notes/out/id",
      "notes/dangling",
      "notes/out/../keys/id",
      "notes/missing/../out/id",
      `file://localhost${dir}/vault/keys/id`,
      "~/../work/vault/keys/id",
      ".env",
      "app/.env",
      "notes/deep/.env",
      "/elsewhere/.env",
      ["notes/a.md", "vault/keys/id"],
    ],
  };
  expect(await sorted("write", "path", table)).toEqual(table);
});

test("a deny stops moving or deleting a folder that holds what it names", async () => {
  const server = { deny: [{ "*": { path: ["vault/keys/**", "**/.env"] } }], default: "allow" };
  const { sorted, verdict } = await rulesFor(server, { files });
  const table = { deny: ["vault", "vault/keys", "app", "app/config"], allow: ["notes", "app/main.ts"] };
  expect(await sorted("deleteFolder", "path", table)).toEqual(table);
  expect(await verdict("list", { path: "vault" })).toBe("allow");
});

test("deleting a link is judged also by where the link is", async () => {
  const { verdict } = await rulesFor({ allow: [{ "*": { path: "notes/**" } }] }, { files, links });
  expect(await verdict("write", { path: "shortcut" })).toBe("allow");
  expect(await verdict("delete", { path: "shortcut" })).toBe("deny");
});

test("a call's path starts at its server's folder, and a rule's at the workspace", async () => {
  const { verdict } = await rulesFor({ cwd: "notes", allow: [{ write: { path: "notes/*" } }] }, { files });
  expect(await verdict("write", { path: "a.md" })).toBe("allow");
  expect(await verdict("write", { path: "notes/a.md" })).toBe("deny");
});

test("a deny also tries a relative path from the folders that the server was given", async () => {
  const server = { args: ["./vault"], deny: [{ write: { path: "vault/keys/**" } }], default: "allow" };
  expect(await (await rulesFor(server, { files })).verdict("write", { path: "keys/id" })).toBe("deny");
});

test("a remote server's paths are only normalised", async () => {
  const server = { url: "http://127.0.0.1:1/mcp", allow: [{ write: { path: ["notes/**", "agent.yaml"] } }] };
  const table = { allow: ["notes/out/id", "a/../notes/b", "agent.yaml"], deny: ["shortcut/a.md", "notes/../b"] };
  expect(await (await rulesFor(server, { files, links })).sorted("write", "path", table)).toEqual(table);
});

test("the kind is inferred from the name, or stated", async () => {
  const paths = ["path", "files", "directories", "cwd", "source", "destination", "filePath", "output_dir"];
  const allow = [...paths, "profile"].map((name) => ({ write: { [name]: "notes/**" } }));
  const stated = [{ write: { where: { path: "notes/**" } } }, { note: { path: { text: "notes/**" } } }];
  const { verdict } = await rulesFor({ allow: [...allow, ...stated] });
  for (const name of [...paths, "where"]) {
    expect([name, await verdict("write", { [name]: "./notes/a" })]).toEqual([name, "allow"]);
    expect([name, await verdict("write", { [name]: "notes/../a" })]).toEqual([name, "deny"]);
  }
  expect(await verdict("write", { profile: "notes/../a" })).toBe("allow");
  expect(await verdict("note", { path: "notes/../a" })).toBe("allow");
});

test("an argument that is left out is judged by its default", async () => {
  const { verdict } = await rulesFor({ allow: [{ list: { path: "**" } }] });
  expect(await verdict(toolOf("list", { properties: { path: { default: "." } } }))).toBe("allow");
  expect(await verdict(toolOf("list", { properties: { path: { default: "." } } }), { path: null })).toBe("allow");
  expect(await verdict(toolOf("list", { properties: { path: { default: "/" } } }))).toBe("deny");
  expect(await verdict(toolOf("list", { properties: { path: {} } }))).toBe("deny");
});
