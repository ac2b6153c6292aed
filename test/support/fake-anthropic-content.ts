/** The Messages API's rules for single messages and blocks. */
import { blocksIn } from "./fake-anthropic-prompt.ts";
import { isObject, refuseIf } from "./fake-api.ts";
import { longestSide, onlyFields } from "./fake-api-shapes.ts";

const FIELDS = {
  text: "type text citations cache_control",
  image: "type source cache_control",
  document: "type source title context citations cache_control",
  tool_use: "type id name input caller cache_control",
  tool_result: "type tool_use_id content is_error cache_control",
  thinking: "type thinking signature",
  redacted_thinking: "type data",
};
const ALLOWED_IN = {
  system: ["text"],
  user: ["text", "image", "document", "tool_result"],
  assistant: ["text", "tool_use", "thinking", "redacted_thinking"],
  result: ["text", "image", "document"],
};

export function checkContent({ system, messages }, window) {
  const files = [];
  checkBlocks(system, "system", "system", files);
  messages.forEach((message, m) => {
    onlyFields(message, "role content", `messages.${m}.`);
    refuseIf(!ALLOWED_IN[message.role], `messages.${m}.role: Input should be 'user' or 'assistant'`);
    refuseIf(
      !message.content?.length,
      `messages.${m}: all messages must have non-empty content except for the optional final assistant message`,
    );
    checkBlocks(message.content, message.role, `messages.${m}.content`, files);
    refuseIf(
      blocksIn(message.content).at(-1).type.endsWith("thinking"),
      `messages.${m}: The final block in an assistant message cannot be \`thinking\`.`,
    );
  });
  const most = window > 200_000 ? 600 : 100;
  refuseIf(files.length > most, `too many images and documents: ${files.length} > ${most}`);
  refuseIf(
    files.length > 20 && files.some((side) => side > 2000),
    "At least one of the image dimensions exceed max allowed size for many-image requests: 2000 pixels",
  );
}

/** Adds the longest side of each image to `files`, and 0 for each document. */
function checkBlocks(content, place, parent, files) {
  blocksIn(content).forEach((block, b) => {
    const path = `${parent}.${b}.${block.type}`;
    refuseIf(!ALLOWED_IN[place].includes(block.type), `${path}: this type of block is not permitted here`);
    onlyFields(block, FIELDS[block.type], `${path}.`);
    refuseIf(
      place === "result" && block.cache_control,
      "cache_control may not be specified within `tool_result.content`. Instead, place it directly on `tool_result`",
    );
    CHECKS[block.type]?.(block, path, files);
  });
}

const CHECKS = {
  text({ text }) {
    refuseIf(!text, "messages: text content blocks must be non-empty");
    refuseIf(!/\S/.test(text), "messages: text content blocks must contain non-whitespace text");
  },
  thinking({ signature }, path) {
    refuseIf(typeof signature !== "string", `${path}.signature: Field required`);
  },
  tool_use({ id, name, input }, path) {
    refuseIf(!/^[\w-]+$/.test(id ?? ""), `${path}.id: String should match pattern '^[a-zA-Z0-9_-]+$'`);
    refuseIf(!name, `${path}.name: String should have at least 1 character`);
    refuseIf(!isObject(input), `${path}.input: Input should be an object`);
  },
  tool_result({ content = "", is_error }, path, files) {
    refuseIf(is_error && content.length === 0, `${path}: content cannot be empty if \`is_error\` is true`);
    if (typeof content === "string") return;
    refuseIf(
      is_error && content.some((block) => block.type !== "text"),
      `${path}: all content must be type \`text\` if \`is_error\` is true`,
    );
    checkBlocks(content, "result", `${path}.content`, files);
  },
  image({ source: { media_type: type, data } }, path, files) {
    const kind = /^image\/(png|jpeg|gif|webp)$/.exec(type)?.[1];
    refuseIf(
      !kind,
      `${path}.source.base64.media_type: Input should be 'image/jpeg', 'image/png', 'image/gif' or 'image/webp'`,
    );
    refuseIf(
      data.length > 10485760,
      `${path}.source.base64: image exceeds 10 MB maximum: ${data.length} bytes > 10485760 bytes`,
    );
    const side = longestSide(Buffer.from(data, "base64"), kind);
    refuseIf(
      !side,
      `The image was specified using the ${type} media type, but does not appear to be a valid ${kind} image`,
    );
    refuseIf(side > 8000, `${path}: At least one of the image dimensions exceed max allowed size: 8000 pixels`);
    files.push(side);
  },
  document({ source }, path, files) {
    refuseIf(!Buffer.from(source.data, "base64").includes("%PDF-"), `${path}: The PDF specified was not valid.`);
    files.push(0);
  },
};
