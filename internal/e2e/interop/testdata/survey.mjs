// Prints what the official TypeScript client sees of server-everything.
// Usage: node survey.mjs COMMAND [ARGUMENT]…
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ElicitRequestSchema, ListRootsRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const [command, ...args] = process.argv.slice(2);
const show = (value) => console.log(JSON.stringify(value));
const client = new Client({ name: "survey", version: "1" }, { capabilities: { elicitation: { form: {} }, roots: {} } });
client.setRequestHandler(ListRootsRequestSchema, () => ({ roots: [{ uri: "file:///survey-root" }] }));
client.setRequestHandler(ElicitRequestSchema, ({ params }) => {
  show(params);
  return { action: "accept", content: { name: "Ada" } };
});
await client.connect(new StdioClientTransport({ command, args, env: process.env }));
show([client.getServerVersion(), client.getServerCapabilities(), client.getInstructions()]);

const call = (name, values = {}) => client.callTool({ name, arguments: values });
const uri = (await client.listResources()).resources[0].uri;
for (const step of [
  () => client.listTools(),
  () => client.listPrompts(),
  () => client.listResources(),
  () => client.listResourceTemplates(),
  () => client.readResource({ uri }),
  () => client.readResource({ uri: "demo://nothing" }),
  () => client.subscribeResource({ uri }),
  () => client.unsubscribeResource({ uri }),
  () => client.setLoggingLevel("error"),
  () => client.getPrompt({ name: "args-prompt", arguments: { city: "Oslo" } }),
  () => client.complete({ ref: { type: "ref/prompt", name: "completable-prompt" }, argument: { name: "department", value: "E" } }),
  () => call("get-structured-content", { location: "Chicago" }),
  () => call("get-tiny-image"),
  () => call("get-sum", { a: "two" }),
  () => call("nothing"),
  () => call("trigger-elicitation-request"),
  () => call("get-roots-list"),
]) {
  show(await step().catch(({ code, message, data }) => ({ code, message, data })));
}
for await (const message of client.experimental.tasks.callToolStream({ name: "simulate-research-query", arguments: { topic: "tea" } })) {
  if (message.type !== "taskStatus") show([message.type, message.result?.content]);
}
await client.close();
