// Runs one command under srt. Its library is used because its own program does not say which
// hosts it refused, and exits 0 for a command that was terminated.
// Usage: node srt_launcher.mjs REQUEST COMMAND...    srt.py writes the request, as JSON.
import { spawn } from "node:child_process";
import { appendFileSync, mkdtempSync, rmSync, writeSync } from "node:fs";
import { constants } from "node:os";
import { pathToFileURL } from "node:url";

const CANNOT_START = 126;
const [request, ...argv] = process.argv.slice(2);
const { library, config, script, refusals, maxRefusals, refusalNotice } = JSON.parse(request);
const refused = new Set();

function recordRefusals(violations) {
  for (const { line } of violations) {
    const host = /^deny network-outbound ([\w.:[\]-]{1,260}) /.exec(line)?.[1];
    if (host && !refused.has(host) && refused.size < maxRefusals) {
      refused.add(host);
      appendFileSync(refusals, `${host}\n`);
    }
  }
}

function finish(code, signal) {
  if (refused.size) {
    writeSync(2, `\n${refusalNotice.replace("{}", [...refused].join(", "))}\n`);
  }
  process.exit(code ?? 128 + constants.signals[signal]);
}

function fail(error) {
  writeSync(2, `srt: ${error.message}\n`);
  process.exit(CANNOT_START);
}

try {
  // srt protects files such as `.mcp.json` under the current folder, and on Linux it puts
  // placeholders there for the missing ones. So that folder must not be the workspace.
  process.chdir(import.meta.dirname);
  // For srt's sockets, which it names by process id. Their paths must be short.
  const sockets = mkdtempSync("/tmp/factory-srt-");
  process.on("exit", () => rmSync(sockets, { recursive: true, force: true }));
  process.env.TMPDIR = sockets;
  const { SandboxManager } = await import(pathToFileURL(library));
  await SandboxManager.initialize(config);
  SandboxManager.getSandboxViolationStore().subscribe(recordRefusals);
  const wrapped = await SandboxManager.wrapWithSandbox(script, "/bin/bash", undefined, undefined, {
    commandId: "factory-1",
  });
  // srt quotes its command into one argument, whose size is limited. So the words go beside it.
  const words = Object.fromEntries(argv.map((word, index) => [`_word${index}`, word]));
  const env = { ...process.env, ...words, _words: argv.length };
  const child = spawn("/bin/sh", ["-c", `exec ${wrapped}`], { stdio: "inherit", env });
  child.on("error", fail);
  child.on("exit", finish);
  // These replace the library's handlers, which would close the proxy under a running command.
  for (const signal of ["SIGINT", "SIGTERM"]) {
    process.removeAllListeners(signal);
    process.on(signal, () => child.kill(signal));
  }
} catch (error) {
  fail(error);
}
