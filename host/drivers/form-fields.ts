import { fieldsOf } from "../base/data.ts";
import { isObject, type JsonObject } from "../base/json.ts";

/** One field of a server's form. */
export interface Field {
  name: string;
  schema: JsonObject;
  required: boolean;
  choices: Choice[];
}

export interface Choice {
  value: unknown;
  title?: unknown;
}

export function readFields(form: JsonObject): Field[] {
  const required = Array.isArray(form.required) ? form.required : [];
  return Object.entries(fieldsOf(form.properties)).flatMap(([name, written]) => {
    if (!isObject(written)) return [];
    const schema = withoutNull(written);
    const choices = choicesOf(isObject(schema.items) ? schema.items : schema);
    return { name, schema, required: required.includes(name), choices };
  });
}

/** Python writes an optional field as a choice between its type and null. */
function withoutNull({ anyOf, ...schema }: JsonObject): JsonObject {
  const kinds = [anyOf ?? []].flat().filter((kind) => isObject(kind) && kind.type !== "null");
  return kinds.length === 1 ? Object.assign({}, kinds[0], schema) : { ...schema, ...(kinds.length > 0 && { anyOf }) };
}

function choicesOf({ enum: plain, enumNames, oneOf, anyOf }: JsonObject): Choice[] {
  const titles = [enumNames].flat();
  if (Array.isArray(plain)) return plain.map((value, index) => ({ value, title: titles[index] }));
  const options = [oneOf, anyOf].flat().filter(isObject);
  return options.filter((option) => "const" in option).map(({ const: value, title }) => ({ value, title }));
}
