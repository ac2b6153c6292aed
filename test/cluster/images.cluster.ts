import { expect, onTestFinished, test } from "vitest";
import { followScreenshot } from "../gate/files/screenshot-session.ts";
import { sql, startPostgres } from "./services.ts";

test("a screenshot is kept in the database, beside the log", async () => {
  const postgres = await startPostgres();
  onTestFinished(postgres.close);
  const state = await postgres.database();
  await followScreenshot({ state }, async () => {
    expect(await sql(state, "SELECT seq FROM maitre_entries WHERE entry LIKE '%iVBOR%'")).toEqual([]);
    return (await sql(state, "SELECT session FROM maitre_results")).length;
  });
});
