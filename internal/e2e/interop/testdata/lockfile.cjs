// Edits a settings file under proper-lockfile, as Prime Agent does.
// Usage: node lockfile.cjs hold|contend FILE
const assert = require("node:assert");
const fs = require("node:fs");
const { setTimeout: sleep } = require("node:timers/promises");
const lockfile = require("proper-lockfile");

const [mode, file] = process.argv.slice(2);
const stale = 10_000;

async function addServer(name, options, whileHeld) {
  const release = await lockfile.lock(file, { stale, ...options });
  const settings = JSON.parse(fs.readFileSync(file, "utf8"));
  await whileHeld();
  settings.mcpServers[name] = { type: "stdio", command: "true" };
  const target = fs.realpathSync(file);
  fs.writeFileSync(`${target}.tmp`, JSON.stringify(settings, null, 2));
  fs.renameSync(`${target}.tmp`, target);
  await release();
}

// FILE is a symlink. With the lock beside its target taken here, prime has to
// wait while it holds the one beside the link, so each side meets the other's lock.
function hold() {
  return addServer("node", { realpath: true }, async () => {
    console.log("ready");
    while (!fs.existsSync(`${file}.lock`)) await sleep(10);
    // Outlast the stale limit: only prime's heartbeat keeps its lock now.
    await sleep(stale + 1000);
    await assert.rejects(lockfile.lock(file, { stale, realpath: false }), { code: "ELOCKED" });
  });
}

// Adds servers until stdin ends, and prints how many.
async function contend() {
  const retries = { retries: 3000, minTimeout: 5, maxTimeout: 20, randomize: true };
  let count = 0;
  process.stdin.resume();
  console.log("ready");
  do {
    await addServer(`node-${count++}`, { realpath: false, retries }, () => sleep(5));
    await sleep(5);
  } while (!process.stdin.readableEnded);
  console.log(count);
}

({ hold, contend })[mode]();
