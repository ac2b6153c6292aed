// Loaded before the CLI, to write what it used to descriptor 3. Linux's maxRSS would include the parent's size at the fork.
const { readFileSync, writeSync } = require("node:fs");

if (require("node:worker_threads").isMainThread) {
  process.on("exit", () => {
    const { user, system } = process.cpuUsage();
    const [, kilobytes] = /VmHWM:\s*(\d+)/.exec(readFileSync("/proc/self/status", "utf8"));
    writeSync(3, JSON.stringify({ seconds: (user + system) / 1e6, megabytes: kilobytes / 1024 }));
  });
}
