import { isObject, type JsonObject } from "../core/content.ts";

/** One field of a server's form, for a person to fill in by typing. */
export interface Field {
  name: string;
  /** The question, with its choices and default. */
  label: string;
  /** The value that a typed text stands for (none, if the field is left out), or what to type instead. */
  read(text: string): Promise<{ value?: unknown; fault?: string }>;
}

export function fieldsOf(form: JsonObject): Field[] {
  const required = Array.isArray(form.required) ? form.required : [];
  const properties = Object.entries(isObject(form.properties) ? form.properties : {});
  return properties.flatMap(([name, schema]) =>
    isObject(schema) ? [field(name, schema, required.includes(name))] : [],
  );
}

function field(name: string, schema: JsonObject, required: boolean): Field {
  const choices = choicesOf(isObject(schema.items) ? schema.items : schema);
  const hints = [
    schema.description,
    schema.type === "boolean" ? "y/n" : choices.join(schema.type === "array" ? ", " : " / "),
    schema.default === undefined ? !required && "optional" : `default ${JSON.stringify(schema.default)}`,
  ].filter(Boolean);
  return {
    name,
    label: `${schema.title ?? name}${hints.length > 0 ? ` (${hints.join("; ")})` : ""}`,
    async read(text) {
      if (text === "")
        return required && schema.default === undefined ? { fault: "This one is needed." } : { value: schema.default };
      const value = parseValue(text, schema.type);
      const { schemaFault } = await import("../calls/validate.ts");
      const fault = await schemaFault(schema, value).catch(() => undefined);
      return fault ? { fault } : { value };
    },
  };
}

function choicesOf({ enum: plain, oneOf, anyOf }: JsonObject): unknown[] {
  if (Array.isArray(plain)) return plain;
  return [oneOf, anyOf].flat().flatMap((choice) => (isObject(choice) ? [choice.const] : []));
}

function parseValue(text: string, type: unknown): unknown {
  if (type === "boolean" && /^(y|yes|true|n|no|false)$/i.test(text)) return /^[yt]/i.test(text);
  if ((type === "number" || type === "integer") && Number.isFinite(Number(text))) return Number(text);
  return type === "array" ? text.split(",").map((item) => item.trim()) : text;
}
