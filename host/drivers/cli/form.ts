import { ExactNumber, isInexact, type JsonObject, stringifyJson } from "../../base/json.ts";
import { type Choice, type Field, readFields } from "../form-fields.ts";

/** One field of a server's form, for a person to fill in by typing. */
export interface FormField {
  name: string;
  /** The question, with its choices and default. */
  label: string;
  /** The value that a typed text stands for (none, if the field is left out), or what to type instead. */
  read(text: string): Promise<{ value?: unknown; fault?: string }>;
}

const EXPECTED: Record<string, string> = {
  boolean: "Type y or n.",
  number: "Type a number.",
  integer: "Type a whole number.",
};

export function formFields(form: JsonObject): FormField[] {
  return readFields(form).map(field);
}

function field({ name, schema, required, choices }: Field): FormField {
  const shown = choices.map(({ value, title }) => (title ? `${value} = ${title}` : value));
  const fallback = schema.default ?? undefined;
  const hints = [
    schema.description,
    schema.type === "boolean" ? "y/n" : shown.join(schema.type === "array" ? ", " : " / "),
    fallback === undefined ? !required && "optional" : `default ${stringifyJson(fallback)}`,
  ].filter(Boolean);
  return {
    name,
    label: `${schema.title ?? name}${hints.length > 0 ? ` (${hints.join("; ")})` : ""}`,
    async read(text) {
      if (text === "")
        return required && fallback === undefined ? { fault: "This one is needed." } : { value: fallback };
      const value = parseValue(text, schema.type, choices);
      const { schemaFault } = await import("../../gate/validate.ts");
      const fault = await schemaFault(schema, value).catch(() => undefined);
      if (!fault) return { value };
      const unlisted = [value].flat().some((item) => !choices.some((choice) => choice.value === item));
      if (choices.length > 0 && unlisted) return { fault: `Choose from: ${shown.join(", ")}.` };
      return { fault: (typeof value === "string" && EXPECTED[String(schema.type)]) || fault.replace(/^#: /gm, "") };
    },
  };
}

/** A choice may be typed by its value or its title, in either case. */
function parseValue(text: string, type: unknown, choices: Choice[]): unknown {
  if (type === "array") return text.split(",").map((item) => parseValue(item.trim(), "string", choices));
  const isTyped = (word: unknown) => word !== undefined && String(word).toLowerCase() === text.toLowerCase();
  const chosen =
    choices.find(({ value }) => value === text) ?? choices.find(({ value, title }) => [value, title].some(isTyped));
  if (chosen) return chosen.value;
  if (type === "boolean" && /^(y|yes|true|n|no|false)$/i.test(text)) return /^[yt]/i.test(text);
  if (type !== "string" && isInexact(text)) return new ExactNumber(text);
  return (type === "number" || type === "integer") && Number.isFinite(Number(text)) ? Number(text) : text;
}
