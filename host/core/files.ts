import { isStored, type LoggedPart, type Part, type StoredFile, textPart } from "./content.ts";
import type { Entry } from "./entries.ts";
import type { LogView } from "./log.ts";

/** A result's or a message's parts. */
export function partsOf(entry: Entry | undefined): LoggedPart[] {
  if (entry?.type === "finished") return entry.content;
  return entry?.type === "input" ? entry.parts : [];
}

export function withParts<Given extends Entry>(entry: Given, parts: LoggedPart[]): Given {
  if (entry.type === "finished") return { ...entry, content: parts };
  return entry.type === "input" ? { ...entry, parts } : entry;
}

/** A log of version 1 has its files' bytes in its entries. This gives an entry that only says where they are. */
export function withoutBytes<Given extends Entry>(entry: Given): Given {
  const parts = partsOf(entry);
  if (!parts.some((part) => "data" in part)) return entry;
  const named = parts.map((part, index): LoggedPart => {
    if (!("data" in part)) return part;
    const { data, ...facts } = part;
    return { ...facts, stored: { seq: entry.seq, index }, bytes: Buffer.byteLength(data, "base64") };
  });
  return withParts(entry, named);
}

/** The files that go to the model for these parts. */
export function sentFiles(parts: readonly LoggedPart[]): StoredFile[] {
  return parts.filter(isStored).flatMap((file) => file.scaled?.pieces ?? file);
}

/** A stored file with its bytes, or nothing if they are missing or damaged. */
export async function loadFile(file: StoredFile, log: LogView): Promise<Part | undefined> {
  const { stored, mediaType } = file;
  if (typeof stored !== "string") {
    const part = partsOf(await log.entry(stored.seq))[stored.index];
    return part && "data" in part ? part : undefined;
  }
  const data = (await log.getFile(stored))?.toString("base64");
  if (data === undefined) return undefined;
  if (file.type === "image") return { type: "image", mediaType, data };
  return { type: "document", mediaType: "application/pdf", data, name: file.name ?? "" };
}

/** The parts as they were given, with a note in place of a file that is lost. */
export async function loadOriginals(parts: readonly LoggedPart[], log: LogView): Promise<Part[]> {
  const loaded: Part[] = [];
  for (const part of parts) loaded.push(isStored(part) ? ((await loadFile(part, log)) ?? noteLoss(part)) : part);
  return loaded;
}

export function describeLostFile({ name = "An image", stored }: StoredFile): string {
  return `${name} is left out: its stored file${typeof stored === "string" ? `, ${stored},` : ""} is missing or damaged.`;
}

export function noteLoss(file: StoredFile): Part {
  return textPart(`[${describeLostFile(file)}]`);
}
