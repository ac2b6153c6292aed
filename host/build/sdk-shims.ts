// Stands in for the MCP SDKs' own `_shims`, which would bring Ajv into every start for a check that the gate makes.
export { default as process } from "node:process";
export { CfWorkerJsonSchemaValidator as DefaultJsonSchemaValidator } from "@modelcontextprotocol/client/validators/cf-worker";
export const CORS_IS_POSSIBLE = false;
