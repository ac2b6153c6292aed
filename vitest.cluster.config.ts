import { defineConfig } from "vitest/config";

/** The tests that need PostgreSQL's server programs, and `temporal` on the PATH. */
export default defineConfig({
  test: { include: ["test/cluster/*.cluster.ts"], testTimeout: 600_000, hookTimeout: 120_000, maxWorkers: 1 },
});
