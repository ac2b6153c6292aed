import { expect, test } from "vitest";
import { loadConfig } from "../../../config/load.ts";
import { createRules } from "../../../host/gate/rules/index.ts";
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
      `notes/${"-".repeat(256)}`,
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
  paths.push("filename", "filepath", "file_name", "outputFileName", "dirname", "folder", "workdir", "src", "path2");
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

test("a relative deny or ask holds from the config's folder too, and an allow only from the workspace", async () => {
  const on = (path) => [{ read: { path } }];
  const server = { deny: on("secret/**"), ask: on("drafts/*"), allow: on(["notes/**", "work/drafts/**"]) };
  const { config, dir, env } = await rulesFor(server);
  const rules = createRules(await loadConfig(config.file, { workspace: `${dir}/..`, env }), { readOnly: false });
  const ruleFor = async (path) => (await rules.judge(toolOf("read"), { path })).rule.split(":")[0];
  const paths = ["work/secret/a", "secret/a", "work/drafts/a", "notes/a", "work/notes/a"];
  expect(await Promise.all(paths.map(ruleFor))).toEqual(["deny", "deny", "ask", "allow", "default"]);
});

test.each([
  { args: ["vault"] },
  { args: [".", "./vault"] },
  { args: ["--root=vault"] },
  { env: { ALLOWED_DIR: "vault" } },
  { roots: ["vault"] },
])("with %j, an allow must hold wherever the server might take a path from", async (server) => {
  const { judge, verdict, dir } = await rulesFor({ ...server, allow: [{ write: { path: "notes/**" } }] }, { files });
  const reason = expect.stringContaining(`from ${dir}/vault, so give an absolute one`);
  expect(await judge("write", { path: "notes/a.md" })).toMatchObject({ verdict: "deny", reason });
  expect(await verdict("write", { path: `${dir}/notes/a.md` })).toBe("allow");
});

test("a deny that was written from the server's folder holds for an absolute path", async () => {
  const server = { args: ["vault"], deny: [{ write: { path: "keys/**" } }], default: "allow" };
  const { verdict, dir } = await rulesFor(server, { files });
  expect(await verdict("write", { path: `${dir}/vault/keys/id` })).toBe("deny");
});

test("a deny on a path holds whatever a tool calls its paths, unless the name says which one", async () => {
  const deny = [{ "*": { filename: "src/**" } }, { "*": { destination: "out/**" } }];
  const { verdict } = await rulesFor({ deny, default: "allow" });
  const denied = [{ filename: "./src/b.js" }, { source: "src/a" }, { edits: [{ path: "a" }, { path: "src/a" }] }];
  for (const args of denied) expect([args, await verdict("tool", args)]).toEqual([args, "deny"]);
  for (const args of [{ source: "out/a" }, { text: "src/a" }, {}]) expect(await verdict("tool", args)).toBe("allow");
});

test("a pattern that starts with ! makes an exception in its list", async () => {
  const allow = [{ write: { path: ["notes/**", "!notes/old/**"] } }];
  const deny = [{ write: { path: ["**/*.key", "!**/sample.key"] } }];
  const { sorted } = await rulesFor({ allow, deny, default: "ask" });
  const table = {
    allow: ["notes/a", "notes/sample.key"],
    ask: ["notes/old/a", "./notes/x/../old/a", "other"],
    deny: ["notes/a.key", ["notes/sample.key", "a.key"]],
  };
  expect(await sorted("write", "path", table)).toEqual(table);
});

test.each(["vault", "./vault", "vault/*", "va*", "**/keys", "/vault", "/vault/**"])(
  "a deny or an ask of %s holds for all that is in the folder, as in a .gitignore",
  async (path) => {
    for (const list of ["deny", "ask"]) {
      const { sorted } = await rulesFor({ [list]: [{ read: { path } }], default: "allow" }, { files, links });
      const table = {
        [list]: ["vault/keys/id", "vault/keys/new/.deep", "notes/out/id"],
        allow: ["notes/a.md", "plain.txt", "app/my-vault/id", "."],
      };
      expect(await sorted("read", "path", table)).toEqual(table);
    }
  },
);

test("a deny of the workspace or of a folder above it is for that folder alone", async () => {
  const { sorted } = await rulesFor({ deny: [{ list: { path: [".", "..", "/*"] } }], default: "allow" }, { files });
  const table = { deny: [".", ".."], allow: ["notes", "notes/a.md"] };
  expect(await sorted("list", "path", table)).toEqual(table);
});

test("an allow of a folder's name covers nothing in it, and an exception takes out all of it", async () => {
  const allow = [{ list: { path: ["notes", "/notes/**"] } }, { write: { path: ["**", "!vault"] } }];
  const { verdict } = await rulesFor({ allow }, { files });
  expect(await verdict("list", { path: "notes/a.md" })).toBe("deny");
  expect(await verdict("write", { path: "vault/keys/id" })).toBe("deny");
  expect(await verdict("write", { path: "notes/a.md" })).toBe("allow");
});

test("an exception keeps a deny to the folder itself", async () => {
  const server = { deny: [{ delete: { path: ["app", "!app/**/*"] } }], default: "allow" };
  const table = { deny: ["app"], allow: ["app/main.ts", "app/config/.env"] };
  expect(await (await rulesFor(server, { files })).sorted("delete", "path", table)).toEqual(table);
});

test("a denied name holds at any depth, and ./name only at the top", async () => {
  const { sorted } = await rulesFor({ deny: [{ read: { path: [".env", "secrets/", "./build"] } }], default: "allow" });
  const table = {
    deny: [".env", "api/.env", "api/secrets/pay.txt", "build/a.js"],
    allow: ["api/build/a.js", "api/.env.example", "api/my-secrets/a"],
  };
  expect(await sorted("read", "path", table)).toEqual(table);
});

test("a denied *.pem holds at any depth, and ./*.key only at the top", async () => {
  const { sorted } = await rulesFor({ deny: [{ read: { path: ["*.pem", "./*.key"] } }], default: "allow" });
  const table = { deny: ["a.pem", "config/tls/a.pem", "a.key"], allow: ["config/a.key", "config/a.pem.md"] };
  expect(await sorted("read", "path", table)).toEqual(table);
});
