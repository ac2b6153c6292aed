import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Spawn } from "../../core/system.ts";
import { realPath } from "./paths.ts";
import { holdPlace } from "./placeholders.ts";
import { type Area, accessAt, ordered, type Policy, pinnedFolders } from "./policy.ts";

/** Runs programs in new namespaces, where the whole file system is read-only but for the policy's areas. */
export function bubblewrap(spawn: Spawn, policy: Policy): Spawn {
  const program = findProgram(policy);
  const temp = policy.temp();
  // A server that is meant to work in /tmp itself gets the real one.
  const ownTmp = !policy.needed.includes("/tmp") && accessAt("/tmp", policy.areas) === "read";
  const isolation = ["--unshare-all", ...(policy.network ? ["--share-net"] : []), "--cap-drop", "ALL"];
  const base = [
    ...["--ro-bind", "/", "/", "--tmpfs", "/run", "--bind", temp, ownTmp ? "/tmp" : temp],
    ...keptInSight(policy, ownTmp).flatMap((path) => ["--ro-bind-try", path, path]),
  ];

  return (command, args, { cwd, env }) => {
    const releases = policy.guarded.map((path) => holdPlace(path, policy.stateFolder));
    const mounts = [...base, ...mountsFor(policy.areas), "--dev", "/dev", "--proc", "/proc"];
    const { child, end } = spawn(program, [...isolation, ...mounts, "--chdir", cwd, "--", command, ...args], {
      cwd,
      env: { ...env, TMPDIR: ownTmp ? "/tmp" : temp },
    });
    // The placeholders may go only once nothing in the sandbox is left to take their place.
    const finish = async () => {
      await end();
      for (const release of releases.splice(0)) release();
    };
    child.once(child.pid === undefined ? "close" : "exit", finish);
    return { child, end: finish };
  };
}

/** Never from a folder that the sandbox can write in, as `node_modules/.bin` on the PATH may be. */
function findProgram({ programs, areas }: Policy): string {
  const found = programs
    .map((folder) => join(folder, "bwrap"))
    .find((path) => existsSync(path) && [path, realPath(path)].every((each) => accessAt(each, areas) !== "write"));
  if (!found) throw new Error("bwrap is not on the PATH");
  return found;
}

/** What is needed from /run and /tmp, which are replaced. From /tmp it is the whole entry: a script has neighbours. */
function keptInSight({ needed, areas, network }: Policy, ownTmp: boolean): string[] {
  const paths = [...needed, ...areas.filter(({ access }) => access === "write").map(({ path }) => path)];
  const spellings = [...paths, ...paths.map(realPath), ...(network ? [realPath("/etc/resolv.conf")] : [])];
  const kept = ownTmp ? /^\/tmp\/[^/]+|^\/run\/.+/ : /^\/run\/.+/;
  return [...new Set(spellings.flatMap((path) => kept.exec(path)?.[0] ?? []))];
}

function mountsFor(areas: Area[]): string[] {
  // A folder that is mounted on itself cannot be renamed.
  const pins = pinnedFolders(areas).map((path): Area => ({ path, access: "write" }));
  const sockets = listeningSockets()
    .filter((path) => accessAt(path, areas) === "read")
    .map((path): Area => ({ path, access: "none" }));
  const present = ordered(pins, sockets, areas).filter(({ path }) => existsSync(path));
  const emptied = present.filter(({ path, access }) => access === "none" && statSync(path).isDirectory());
  return [
    ...present.flatMap((area) => {
      if (emptied.includes(area)) return ["--tmpfs", area.path];
      if (area.access === "none") return ["--ro-bind", "/dev/null", area.path];
      return [area.access === "write" ? "--bind" : "--ro-bind", area.path, area.path];
    }),
    ...emptied.flatMap(({ path }) => ["--remount-ro", path]),
  ];
}

/** A read-only mount does not stop a connection to a Unix socket, such as Docker's in a home folder. */
function listeningSockets(): string[] {
  const paths = new Set(readFileSync("/proc/net/unix", "utf8").match(/(?<= )\/.*$/gm));
  return [...paths].map(realPath).filter((path) => !/^\/(run|tmp|dev)\//.test(path));
}
