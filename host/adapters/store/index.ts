import { isPostgresUrl } from "../../../config/paths.ts";
import type { Config } from "../../../config/types.ts";
import type { Store } from "../../core/log.ts";
import { fileStore } from "./file-store.ts";

/** Call it before importing anything that imports `pg`. */
export async function requirePostgres(): Promise<void> {
  (await import("../../base/optional-packages.ts")).requirePackages("A postgres:// state", ["pg"]);
}

/** The store that `state` names. */
export async function openStore({ state }: Pick<Config, "state">): Promise<Store> {
  if (!isPostgresUrl(state)) return fileStore(state);
  await requirePostgres();
  return (await import("./postgres/store.ts")).postgresStore(state);
}
