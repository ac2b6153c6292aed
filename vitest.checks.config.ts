import { defineConfig } from "vitest/config";

/** Checks that need programs other than Node. `docs/development.md` lists them. */
export default defineConfig({
  test: { include: ["test/**/*.check.ts"], testTimeout: 300_000, hookTimeout: 600_000, maxWorkers: 2 },
});
