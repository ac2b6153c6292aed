import type { Fields } from "../data.ts";

export function translateServer(fields: Fields): { fields: Fields; notes: { key: string; message: string }[] } {
  return { fields, notes: [] };
}
