import { existsSync, readFileSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { isWithin } from "../../../base/paths.ts";
import { excludeFromGit, mayBeTracked } from "./git-excludes.ts";
import { realPathSoFar } from "./paths.ts";
import { type Area, accessAt, areasAt, ordered, type Policy, pinnedFolders } from "./policy.ts";

/**
 * The file system as bwrap is to show it: read-only, with new /tmp, /run, /dev and /proc, and then the policy's areas.
 * `mounts` gives bwrap's arguments, for the files as they are at that moment.
 */
export function fileSystemFor(policy: Policy): { tmpdir: string; mounts(): string[] } {
  const { areas } = policy;
  const temp = policy.temp();
  // A server that is meant to work in /tmp itself gets the real one.
  const ownTmp = !policy.needed.includes("/tmp") && accessAt("/tmp", areas) !== "write";
  const tmpdir = ownTmp ? "/tmp" : temp;
  const kept = keptInSight(policy, ownTmp);
  const replaced = ["/run", "/dev", "/proc", tmpdir];
  const inSight = (path: string) =>
    existsSync(path) && (kept.some((each) => isWithin(each, path)) || !replaced.some((each) => isWithin(each, path)));

  function mounts(): string[] {
    // A folder that is mounted on itself cannot be renamed.
    const pins = areasAt(pinnedFolders(areas), "write");
    const sockets = areasAt(listeningSockets(), "none").filter(({ path }) => accessAt(path, areas) === "read");
    const mounted = ordered(pins, sockets, areas).filter(({ path }) => inSight(path));
    return [
      ...["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/run", "--bind", temp, tmpdir],
      ...kept.flatMap((path) => ["--ro-bind-try", path, path]),
      ...mountsOf(mounted),
      ...excludeFromGit(mounted, policy, inSight),
    ];
  }
  return { tmpdir, mounts };
}

/** What is needed from the folders that are replaced. From /tmp it is the whole entry, as a script has neighbours. */
function keptInSight({ needed, areas, network }: Policy, ownTmp: boolean): string[] {
  const paths = [...needed, ...areas.filter(({ access }) => access === "write").map(({ path }) => path)];
  const spellings = [...paths, ...paths.map(realPathSoFar), ...(network ? [realPathSoFar("/etc/resolv.conf")] : [])];
  const kept = ownTmp ? /^\/tmp\/[^/]+|^\/(run|dev\/shm)\/.+/ : /^\/(run|dev\/shm)\/.+/;
  return [...new Set(spellings.flatMap((path) => kept.exec(path)?.[0] ?? []))].filter((path) => existsSync(path));
}

function mountsOf(areas: Area[]): string[] {
  const emptied = areas.filter(({ path, access }) => access === "none" && statSync(path).isDirectory());
  // Git would take the files of an empty folder for deleted, and commit that. One that it cannot enter it passes over.
  const isShut = ({ path }: Area) =>
    accessAt(dirname(path), areas) === "write" &&
    !areas.some((inner) => inner.access !== "none" && isWithin(path, inner.path)) &&
    mayBeTracked(path, areas);
  return [
    ...areas.flatMap((area) => {
      if (emptied.includes(area)) return [...(isShut(area) ? ["--perms", "0000"] : []), "--tmpfs", area.path];
      if (area.access === "none") return ["--ro-bind", "/dev/null", area.path];
      return [area.access === "write" ? "--bind" : "--ro-bind", area.path, area.path];
    }),
    // Last, so that a writable folder can first be mounted inside a hidden one.
    ...emptied.flatMap(({ path }) => ["--remount-ro", path]),
  ];
}

/** A read-only mount does not stop a connection to a Unix socket, such as Docker's in a home folder. */
function listeningSockets(): string[] {
  return [...new Set(readFileSync("/proc/net/unix", "utf8").match(/(?<= )\/.*$/gm))];
}
