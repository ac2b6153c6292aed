import { isUtf8 } from "node:buffer";
import { createHash } from "node:crypto";
import { join } from "node:path";
import { fieldsOf } from "../../../base/data.ts";
import { messageOf } from "../../../base/errors.ts";
import { SENT_IMAGE_BYTES } from "../../../base/image.ts";
import { asText, isObject, type JsonObject, stringifyJson } from "../../../base/json.ts";
import { type Part, textPart } from "../../../core/content.ts";
import { inspectImage } from "./images.ts";

/** Of one result's images, as many are shown as fit in these. A whole request may hold only 32 MB. */
const MAX_IMAGES = 20;
const MAX_IMAGE_BYTES = 8 * 1024 * 1024;

/** Binary content, before it is known whether the model can take it. */
interface Binary {
  type: "binary";
  label: string;
  mimeType: string;
  bytes: Buffer;
}

/** MCP content blocks, as what a model can take. Bytes that it cannot are saved in the state folder, with a note. */
export async function toParts(blocks: unknown[], stateFolder: string): Promise<Part[]> {
  const parts: Part[] = [];
  let images = 0;
  let imageBytes = 0;
  for (const item of blocks.flatMap(read)) {
    if (item.type !== "binary") {
      parts.push(item);
      continue;
    }
    const image = inspectImage(item.bytes);
    const sentBytes = Math.min(item.bytes.length, SENT_IMAGE_BYTES);
    const fits = images < MAX_IMAGES && imageBytes + sentBytes <= MAX_IMAGE_BYTES;
    if ("mediaType" in image && fits) {
      images += 1;
      imageBytes += sentBytes;
      parts.push({ type: "image", mediaType: image.mediaType, data: item.bytes.toString("base64") });
      continue;
    }
    const problem = "problem" in image ? image.problem : "the result has too many images";
    const why = item.label === "Image" || item.mimeType.startsWith("image/") ? `: ${problem}` : "";
    const about = `${item.label} (${item.mimeType}, ${item.bytes.length} bytes)`;
    parts.push(textPart(`[${about} is not shown${why}. ${await save(item, stateFolder)}]`));
  }
  return parts;
}

function read(block: unknown): (Part | Binary)[] {
  if (!isObject(block)) return text(asText(block));
  switch (block.type ?? (typeof block.text === "string" ? "text" : undefined)) {
    case "text":
      return text(asText(block.text));
    case "image":
      return [binary("Image", block.mimeType, block.data)];
    case "audio":
      return [binary("Audio", block.mimeType, block.data)];
    case "resource":
      return resource(fieldsOf(block.resource));
    case "resource_link": {
      const facts = [block.name, block.mimeType, block.description].filter((fact) => typeof fact === "string" && fact);
      return text(`[Link to the resource ${block.uri}${facts.length > 0 ? ` (${facts.join("; ")})` : ""}]`);
    }
    default:
      return text(`[Content of an unknown type, "${block.type}"]\n${stringifyJson(block)}`);
  }
}

/** Model services refuse a block that is blank. */
function text(value: string): Part[] {
  return /\S/.test(value) ? [textPart(value.toWellFormed())] : [];
}

function resource({ uri, mimeType, text: body, blob }: JsonObject): (Part | Binary)[] {
  const label = `Resource ${uri}`;
  const content = binary(label, mimeType, blob);
  const readable =
    isUtf8(content.bytes) && !content.bytes.includes(0) && !/^(audio|video)\/|pdf$/.test(content.mimeType);
  if (typeof body !== "string" && !readable) return [content];
  return text(`[${label}${mimeType ? ` (${mimeType})` : ""}]\n${typeof body === "string" ? body : content.bytes}`);
}

function binary(label: string, mimeType: unknown, data: unknown): Binary {
  const base64 = typeof data === "string" ? data.replace(/^data:[^,]{0,100},/, "") : "";
  const type = typeof mimeType === "string" ? mimeType.slice(0, 100) : "unknown type";
  return { type: "binary", label, mimeType: type, bytes: Buffer.from(base64, "base64") };
}

/** Gives a sentence that says where the bytes went. The same bytes get the same name. */
async function save({ bytes, mimeType }: Binary, stateFolder: string): Promise<string> {
  const { mkdir, writeFile } = await import("node:fs/promises");
  const extension = /\/(?:x-)?([a-z0-9]{1,5})(?:$|[+;])/.exec(mimeType)?.[1] ?? "bin";
  const folder = join(stateFolder, "media");
  const file = join(folder, `${createHash("sha256").update(bytes).digest("hex").slice(0, 16)}.${extension}`);
  try {
    await mkdir(folder, { recursive: true, mode: 0o700 });
    await writeFile(file, bytes, { mode: 0o600 });
    return `It is saved as ${file}`;
  } catch (error) {
    return `It could not be saved: ${messageOf(error)}`;
  }
}
