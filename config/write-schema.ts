import { writeFileSync } from "node:fs";
import { jsonSchemaText } from "./json-schema.ts";
import { packagePath } from "./package.ts";

writeFileSync(packagePath("config/agent.schema.json"), jsonSchemaText());
