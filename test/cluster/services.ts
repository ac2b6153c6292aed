/** A real PostgreSQL and a real Temporal, each in a temporary folder and on a free loopback port. */
import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import pg from "pg";

const run = promisify(execFile);
const DEBIAN = "/usr/lib/postgresql";
export const PASSWORD = "hunter2";

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await new Promise((closed) => server.close(closed));
  return port;
}

export async function sql(url, text, values?) {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query(text, values).finally(() => client.end())).rows;
}

export async function startPostgres() {
  const folder = mkdtempSync(join(tmpdir(), "maitre-postgres-"));
  const programs = existsSync(DEBIAN) ? join(DEBIAN, readdirSync(DEBIAN).sort().at(-1), "bin") : "";
  // PostgreSQL refuses to run as root.
  const idOf = (flag) => Number(execFileSync("id", [flag, "postgres"]));
  const user = process.getuid() === 0 ? { uid: idOf("-u"), gid: idOf("-g") } : undefined;
  if (user) chownSync(folder, user.uid, user.gid);
  const tool = (name, ...args) => run(join(programs, name), args, { cwd: folder, ...user });

  writeFileSync(join(folder, "password"), PASSWORD);
  await tool("initdb", ..."-D data -U maitre --pwfile password -A scram-sha-256 -E UTF8 --locale C -N".split(" "));
  const port = await freePort();
  const settings = `-p ${port} -c listen_addresses=127.0.0.1 -k ${folder}`;
  const start = () => tool("pg_ctl", "start", "-w", "-D", "data", "-l", "log", "-o", settings);
  const crash = () => tool("pg_ctl", "stop", "-w", "-D", "data", "-m", "immediate");
  await start();

  const urlOf = (name) => `postgres://maitre:${PASSWORD}@127.0.0.1:${port}/${name}`;
  let databases = 0;
  return {
    port,
    start,
    crash,
    /** The URL of a new, empty database. */
    async database(options = "") {
      const name = `db${++databases}`;
      await sql(urlOf("postgres"), `CREATE DATABASE ${name} ${options}`);
      return urlOf(name);
    },
    close: () => crash().finally(() => rmSync(folder, { recursive: true, force: true })),
  };
}

export async function startTemporal() {
  const home = mkdtempSync(join(tmpdir(), "maitre-temporal-"));
  const port = await freePort();
  const address = `127.0.0.1:${port}`;
  const env = { PATH: process.env.PATH, HOME: home, TEMPORAL_VERSION_CHECK_DISABLED: "1" };
  const cli = async (...args) => (await run("temporal", [...args, "--address", address], { env })).stdout;
  const args = ["server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", String(port)];
  const server = spawn("temporal", args, { env, stdio: "ignore" });
  await once(server, "spawn");
  const exited = once(server, "exit");
  while (!(await cli("workflow", "count").catch(() => undefined))) {
    if (server.exitCode !== null) throw new Error("Temporal did not start.");
  }
  async function close() {
    server.kill("SIGKILL");
    await exited;
    rmSync(home, { recursive: true, force: true });
  }
  return { address, port, cli, close };
}
