import type { Config } from "../../config/types.ts";
import type { Store } from "../core/log.ts";
import { fileStore } from "./file-store.ts";

/** The store that `state` names. */
export async function openStore({ state }: Pick<Config, "state">): Promise<Store> {
  return fileStore(state);
}
