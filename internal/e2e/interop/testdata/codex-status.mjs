// Prints the status of Codex's MCP servers. "codex mcp list" only reads its
// settings, so this asks the app server, which connects to them.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

const codex = spawn("codex", ["app-server"], { stdio: ["pipe", "pipe", "inherit"] });
const send = (message) => codex.stdin.write(JSON.stringify(message) + "\n");

send({ id: 1, method: "initialize", params: { clientInfo: { name: "interop", version: "1" } } });
for await (const line of createInterface({ input: codex.stdout })) {
  const { id } = JSON.parse(line);
  if (id === 1) {
    send({ method: "initialized" });
    send({ id: 2, method: "mcpServerStatus/list", params: {} });
  } else if (id === 2) {
    console.log(line);
    codex.stdin.end();
  }
}
