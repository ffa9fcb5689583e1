// An MCP server whose tool makes attempts, itself and through a child, as internal/testkit/probe does.
// Given attempts as an argument, it is that child.
import { execFileSync } from "node:child_process";
import dgram from "node:dgram";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";

async function connected(socket) {
  await once(socket, "connect");
  socket.unref();
}

const port = (address) => Number(address.split(":")[1]);
const actions = {
  read: (path) => fs.readFileSync(path),
  list: (path) => fs.readdirSync(path),
  write: (path) => fs.writeFileSync(path, "written"),
  signal: (pid) => process.kill(Number(pid), "SIGCONT"),
  unix: (path) => connected(net.connect(path)),
  tcp: (address) => connected(net.connect(port(address), "127.0.0.1")),
  udp: (address) => {
    const socket = dgram.createSocket("udp4");
    socket.connect(port(address), "127.0.0.1");
    return connected(socket);
  },
};

async function attempt(attempts) {
  const reports = {};
  for (const [name, { action, target }] of Object.entries(attempts)) {
    try {
      await actions[action](target);
      reports[name] = "reached";
    } catch (error) {
      reports[name] = error.message;
    }
  }
  return reports;
}

if (process.argv[2]) {
  console.log(JSON.stringify(await attempt(JSON.parse(process.argv[2]))));
} else {
  const { Server } = await import("@modelcontextprotocol/sdk/server/index.js");
  const { StdioServerTransport } = await import("@modelcontextprotocol/sdk/server/stdio.js");
  const { CallToolRequestSchema, ListToolsRequestSchema } = await import("@modelcontextprotocol/sdk/types.js");
  const server = new Server({ name: "probe", version: "1" }, { capabilities: { tools: {} } });
  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: [{ name: "attempt", inputSchema: { type: "object" } }] }));
  server.setRequestHandler(CallToolRequestSchema, async ({ params: { arguments: { attempts } } }) => {
    const child = JSON.parse(execFileSync(process.execPath, [process.argv[1], JSON.stringify(attempts)]));
    return { content: [], structuredContent: { server: await attempt(attempts), child } };
  });
  await server.connect(new StdioServerTransport());
}
