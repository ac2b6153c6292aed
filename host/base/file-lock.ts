import { createHash } from "node:crypto";
import { closeSync, constants, openSync } from "node:fs";
import { createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { codeOf, UsageError } from "./errors.ts";
import { createQueues } from "./queue.ts";

const PATIENCE_SECONDS = 60;
const LONG_WAIT_MS = 250;
/** The BSDs and macOS take `flock` as a flag of `open`, for which Node has no name. */
const O_EXLOCK = 0x20;

type Release = () => void;

/** The tasks of this process wait for each other here, and only for other processes at the lock itself. */
const inTurn = createQueues();

/**
 * Runs `task` while no other task on this machine holds the lock of that name. It is not re-entrant.
 * The system holds the lock, so it ends with its process, and nothing is written beside the user's files.
 * With `onLongWait`, which is called once, the wait for another process has no limit.
 */
export function withLock<Result>(
  name: string,
  task: () => Result | Promise<Result>,
  signal?: AbortSignal,
  onLongWait?: () => void,
): Promise<Result> {
  const key = createHash("sha256").update(name.normalize("NFC").toLowerCase()).digest("hex");
  return inTurn(key, async () => {
    const release = await acquire(key, name, signal, onLongWait);
    try {
      return await task();
    } finally {
      release();
    }
  });
}

async function acquire(key: string, name: string, signal?: AbortSignal, onLongWait?: () => void): Promise<Release> {
  let isLong = false;
  for (const began = Date.now(); isLong || Date.now() - began < PATIENCE_SECONDS * 1000; ) {
    signal?.throwIfAborted();
    try {
      return await tryLock(key);
    } catch (error) {
      if (codeOf(error) !== "EADDRINUSE" && codeOf(error) !== "EAGAIN") throw error;
    }
    if (onLongWait && !isLong && Date.now() - began >= LONG_WAIT_MS) {
      isLong = true;
      onLongWait();
    }
    await sleep(isLong ? LONG_WAIT_MS : 2 + Math.random() * 20);
  }
  throw new UsageError(
    `Another maitre has been changing ${name} for ${PATIENCE_SECONDS} seconds. If it is suspended, resume or end it.`,
  );
}

async function tryLock(key: string): Promise<Release> {
  if (process.platform === "win32") return listenOn(`\\\\.\\pipe\\maitre-lock-${key}`);
  // An abstract socket. Versions of Node differ in how they pad a name that does not fill the address.
  if (process.platform === "linux") return listenOn(`\0maitre-lock-${key}`.padEnd(108, "-"));
  const flags = constants.O_RDONLY | constants.O_CREAT | constants.O_NONBLOCK | constants.O_NOFOLLOW | O_EXLOCK;
  const descriptor = openSync(`/tmp/maitre-lock-${process.getuid?.()}-${key}`, flags, 0o600);
  return () => closeSync(descriptor);
}

function listenOn(path: string): Promise<Release> {
  return new Promise((resolve, reject) => {
    const server = createServer((socket) => socket.destroy()).on("error", reject);
    server.listen({ path, exclusive: true }, () => resolve(() => server.close()));
  });
}
