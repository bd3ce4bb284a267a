// Writes src/wire.ts from proto/openrpc.json. Each build runs it, so the types cannot fall behind.

import { readFile, writeFile } from "node:fs/promises";
import { compile } from "json-schema-to-typescript";

/** The schema lets each optional field be null. In these types, one without a value is left out. */
const WITHOUT_NULL = new Set([
  ...["ResolveParams", "SubscribeParams", "PromptOptions"],
  ...["Answer", "Source", "Note", "Skipped", "ErrorData", "Delivery", "Removed", "Finding"],
]);

const typeName = (name) => (name === "Error" ? "ErrorData" : name);
const paramsName = (method) => `${method.replace(/(?:^|[._])(.)/g, (_, c) => c.toUpperCase())}Params`;

/** The generator would make a numbered copy of a type for each reference that has a description. */
function nameReferences(_, schema) {
  if (!schema?.$ref) return schema;
  return { tsType: typeName(schema.$ref.split("/").at(-1)), description: schema.description };
}

function objectOf(fields) {
  if (fields.length === 0) return { tsType: "Record<string, never>" };
  return {
    type: "object",
    properties: Object.fromEntries(fields.map(({ name, schema }) => [name, schema])),
    required: fields.filter((field) => field.required).map((field) => field.name),
  };
}

function dropNulls({ properties, required }) {
  for (const [name, field] of Object.entries(properties)) {
    if (name === "path") {
      // Always sent, and null for a text that comes from an option.
      required.push(name);
    } else if (field.anyOf) {
      field.anyOf = field.anyOf.filter((choice) => choice.type !== "null");
    } else if (Array.isArray(field.type)) {
      field.type = field.type.filter((type) => type !== "null");
    }
  }
}

/** A newer daemon may send other values of any enum. */
function openEnum(schema) {
  if (!(schema.oneOf ?? [schema]).every((choice) => choice.enum || choice.const)) return schema;
  const { description, ...known } = schema;
  return { description, anyOf: [known, { tsType: "(string & Record<never, never>)" }] };
}

const text = await readFile(new URL("../../openrpc.json", import.meta.url), "utf8");
const { methods, components } = JSON.parse(text, nameReferences);

const signatures = methods.map(({ name, description, result }) => ({
  name,
  required: true,
  schema: { description, type: "array", minItems: 2, items: [{ tsType: paramsName(name) }, result.schema] },
}));
const types = [
  ...Object.entries(components.schemas).map(([name, schema]) => [typeName(name), openEnum(schema)]),
  ...methods.map(({ name, params }) => [paramsName(name), objectOf(params)]),
  ["Methods", objectOf(signatures)],
];

const declarations = ["// Generated from proto/openrpc.json by generate.mjs.\n"];
for (const [name, schema] of types) {
  if (WITHOUT_NULL.has(name)) dropNulls(schema);
  declarations.push(await compile(schema, name, { additionalProperties: false, bannerComment: "" }));
}
await writeFile(new URL("src/wire.ts", import.meta.url), declarations.join("\n"));
