import { createHash } from "node:crypto";
import type { LoggedPart, Part, StoredFile } from "../../core/content.ts";
import type { Log } from "../../core/log.ts";

type FilePart = Exclude<Part, { type: "text" }>;

/**
 * Stores each image and PDF beside the log, and gives parts that name them. An image that is `forModel`, and too large
 * for one, is scaled here and never again, so that every request has the same bytes.
 */
export async function storeFiles(parts: LoggedPart[], log: Log, forModel = true): Promise<LoggedPart[]> {
  const logged: LoggedPart[] = [];
  for (const part of parts) logged.push("data" in part ? await storePart(part, log, forModel) : part);
  return logged;
}

async function storePart({ data, ...facts }: FilePart, log: Log, forModel: boolean): Promise<StoredFile> {
  const bytes = Buffer.from(data, "base64");
  const file = { ...facts, ...(await put(bytes, facts.mediaType, log)) };
  if (facts.type !== "image" || !forModel) return file;
  const { size, scaled } = await (await import("./fit-image.ts")).fitImage(bytes);
  if (!scaled) return { ...file, ...size };
  const pieces: StoredFile[] = [];
  for (const { content, ...piece } of scaled.pieces)
    pieces.push({ type: "image", ...piece, ...(await put(content, piece.mediaType, log)) });
  return { ...file, ...size, scaled: { note: scaled.note, pieces } };
}

async function put(bytes: Uint8Array, mediaType: string, log: Log): Promise<Pick<StoredFile, "stored" | "bytes">> {
  const extension = /\/(png|jpeg|gif|webp|pdf)$/.exec(mediaType)?.[1] ?? "bin";
  const stored = `${createHash("sha256").update(bytes).digest("hex")}.${extension}`;
  await log.putFile(stored, bytes);
  return { stored, bytes: bytes.length };
}
