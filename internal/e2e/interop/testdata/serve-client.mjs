// Uses "prime mcp serve" through an official TypeScript client.
// Usage: node serve-client.mjs 1.x|legacy|modern PRIME_OR_URL
import assert from "node:assert/strict";

const [era, target] = process.argv.slice(2);
const info = { name: "interop", version: "1" };
const capabilities = { elicitation: { form: {} } };
const answer = async ({ params }) => {
  assert.match(params.message, /^(every|tracker): /);
  return { action: "accept", content: { name: "Ada" } };
};

let client, Stdio, HTTP, call;
if (era === "1.x") {
  const { Client } = await import("@modelcontextprotocol/sdk/client/index.js");
  const { ElicitRequestSchema } = await import("@modelcontextprotocol/sdk/types.js");
  Stdio = (await import("@modelcontextprotocol/sdk/client/stdio.js")).StdioClientTransport;
  HTTP = (await import("@modelcontextprotocol/sdk/client/streamableHttp.js")).StreamableHTTPClientTransport;
  client = new Client(info, { capabilities });
  client.setRequestHandler(ElicitRequestSchema, answer);
  call = (name, args, options) => client.callTool({ name, arguments: args }, undefined, options);
} else {
  const sdk = await import("@modelcontextprotocol/client");
  Stdio = (await import("@modelcontextprotocol/client/stdio")).StdioClientTransport;
  HTTP = sdk.StreamableHTTPClientTransport;
  const mode = era === "modern" ? { pin: "2026-07-28" } : "legacy";
  client = new sdk.Client(info, { capabilities, versionNegotiation: { mode } });
  client.setRequestHandler("elicitation/create", answer);
  call = (name, args, options) => client.callTool({ name, arguments: args }, options);
}

const headers = { Authorization: `Bearer ${process.env.SERVE_TOKEN}` };
await client.connect(
  target.startsWith("http:")
    ? new HTTP(new URL(target), { requestInit: { headers } })
    : new Stdio({ command: target, args: ["mcp", "serve"] }),
);
assert.match(client.getInstructions(), /Instructions from every/);

const names = (await client.listTools()).tools.map((tool) => tool.name);
for (const name of ["every__echo", "tracker__echo", "untidy__bare"]) assert.ok(names.includes(name), name);

const text = async (...args) => JSON.stringify((await call(...args)).content);
assert.match(await text("every__get-sum", { a: 2, b: 40 }), /42/);
assert.ok("temperature" in (await call("every__get-structured-content", { location: "Chicago" })).structuredContent);
assert.deepEqual((await call("tracker__echo", { id: 7 })).structuredContent, { id: 7 });
assert.match(await text("every__trigger-elicitation-request", {}), /Ada/);
assert.equal((await call("tracker__elicit", {})).structuredContent.content.name, "Ada");
assert.equal((await call("every__nothing", {})).isError, true);

let updates = 0;
await call("every__trigger-long-running-operation", { duration: 0.6, steps: 3 }, { onprogress: () => updates++ });
assert.ok(updates > 0);

const { resources } = await client.listResources();
assert.ok((await client.readResource({ uri: resources[0].uri })).contents.length > 0);
assert.ok((await client.listResourceTemplates()).resourceTemplates.length > 0);
const link = (await call("every__get-resource-links", { count: 1 })).content.find((block) => block.type === "resource_link");
assert.equal((await client.readResource({ uri: link.uri })).contents[0].uri, link.uri);
assert.ok((await client.listPrompts()).prompts.some((prompt) => prompt.name === "every__args-prompt"));
assert.match(JSON.stringify(await client.getPrompt({ name: "every__args-prompt", arguments: { city: "Oslo" } })), /Oslo/);

await client.close();
console.log("all checked");
