import { listOf } from "../../../../../../base/data.ts";
import { asText, type JsonObject, parseJson } from "../../../../../../base/json.ts";
import type { Field } from "../../../../../form-fields.ts";
import { Exact } from "../text/exact.tsx";

/** One field of a server's form. The browser checks what it can, and the service checks the rest. */
export function FormField({ field }: { field: Field }) {
  const { name, schema, required } = field;
  const title = (
    <span>
      <Exact text={asText(schema.title ?? name)} />
      {!required && <small> (optional)</small>}
    </span>
  );
  const hint = schema.description !== undefined && <small>{asText(schema.description)}</small>;
  const choices = choicesOf(field);
  if (choices.length === 0) {
    return (
      <label class="field">
        {title}
        {hint}
        <input name={nameOf(field)} required={required} defaultValue={asText(schema.default)} {...limitsOf(schema)} />
      </label>
    );
  }
  const isList = schema.type === "array";
  return (
    <fieldset class="field">
      <legend>{title}</legend>
      {hint}
      <div class="choices">
        {choices.map(({ value, title }, index) => (
          <label key={index}>
            <input
              type={isList ? "checkbox" : "radio"}
              name={nameOf(field)}
              value={index}
              required={required && !isList}
              defaultChecked={listOf(schema.default).includes(value)}
            />
            <Exact text={asText(title ?? value)} />
          </label>
        ))}
      </div>
    </fieldset>
  );
}

/** What was filled in. A field that is left empty is left out. */
export function readForm(fields: Field[], data: FormData): JsonObject {
  const entries = fields.flatMap((field) => {
    const { name, schema, required } = field;
    const choices = choicesOf(field);
    const typed = data.getAll(nameOf(field)).map(String).filter(Boolean);
    const values = typed.flatMap((text) => {
      if (choices.length > 0) return choices[Number(text)]?.value;
      if (schema.type === "array") return text.split(",").map((item) => item.trim());
      return isNumber(schema) ? (parseJson(text) ?? Number(text)) : text;
    });
    if (schema.type === "array") return values.length > 0 || required ? [[name, values]] : [];
    return values.map((value) => [name, value]);
  });
  return Object.fromEntries(entries);
}

/** A control's name hides the form's own property of that name, so none is left to the server. */
function nameOf({ name }: Field): string {
  return `field:${name}`;
}

function choicesOf({ schema, choices }: Field): Field["choices"] {
  return schema.type === "boolean" ? [true, false].map((value) => ({ value, title: value ? "Yes" : "No" })) : choices;
}

function isNumber({ type }: JsonObject): boolean {
  return type === "number" || type === "integer";
}

function limitsOf(schema: JsonObject) {
  const limit = (name: string) => (typeof schema[name] === "number" ? schema[name] : undefined);
  if (isNumber(schema)) {
    const step = schema.type === "integer" ? 1 : "any";
    return { type: "number", step, min: limit("minimum"), max: limit("maximum") } as const;
  }
  if (schema.format === "email") return { type: "email" } as const;
  if (schema.format === "uri") return { type: "url" } as const;
  if (schema.format === "date") return { type: "date" } as const;
  // `maxLength` would cut a pasted text without a word.
  return { type: "text", minLength: limit("minLength") } as const;
}
