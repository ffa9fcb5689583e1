// Calls the tool "write" on each server in a JSON file, with an official
// TypeScript client, and prints whether each call completed.
//
// Usage: node quirks_client.mjs 1|2 FILE
import { readFileSync } from "node:fs";

const AT_ONCE = 12;
const MODULES = {
  1: ["index", "stdio", "streamableHttp", "sse"].map((name) => `@modelcontextprotocol/sdk/client/${name}.js`),
  2: ["@modelcontextprotocol/client", "@modelcontextprotocol/client/stdio"],
};

const [major, file] = process.argv.slice(2);
const sdk = Object.assign({}, ...(await Promise.all(MODULES[major].map((name) => import(name)))));

function transportFor({ transport, url, command }) {
  if (transport === "stdio") {
    return new sdk.StdioClientTransport({ command: command[0], args: command.slice(1), stderr: "ignore" });
  }
  const Transport = transport === "sse" ? sdk.SSEClientTransport : sdk.StreamableHTTPClientTransport;
  return new Transport(new URL(url));
}

async function completes(server) {
  const client = new sdk.Client({ name: "differential", version: "1" });
  const call = async () => {
    await client.connect(transportFor(server));
    const result = await client.callTool({ name: "write", arguments: { then: server.then } });
    return result.content[0].text === "written";
  };
  const timeout = new Promise((resolve) => setTimeout(resolve, server.seconds * 1000, false));
  const completed = await Promise.race([call().catch(() => false), timeout]);
  await client.close();
  return completed;
}

const queue = Object.entries(JSON.parse(readFileSync(file, "utf8")));
const outcomes = {};
async function work() {
  while (queue.length > 0) {
    const [name, server] = queue.shift();
    outcomes[name] = await completes(server);
  }
}
await Promise.all(Array.from({ length: AT_ONCE }, work));
process.stdout.write(JSON.stringify(outcomes), () => process.exit(0));
