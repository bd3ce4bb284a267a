// Runs the examples of docs/guides/programs.md, the README's and the one for Neovim, as they stand on their pages.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Client as McpClient } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client } from "../dist/index.js";
import { BUILD, PROJECT, Sandbox, waitUntil } from "./sandbox.mjs";

const CLIENTS = join(PROJECT, "proto/clients");

const shell = (box, code) =>
  execFileSync("sh", ["-ec", code], { cwd: box.repo, env: box.env, encoding: "utf8" });

/** Starts a program that prints the instructions, and makes an edit that it must print too. */
async function follows(box, program, args, env) {
  const child = spawn(program, args, {
    cwd: box.repo,
    env: { ...box.env, ...env },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const closed = once(child, "close");
  box.defer(() => child.kill() && closed);
  let output = "";
  child.stdout.on("data", (chunk) => {
    output += chunk;
  });
  await waitUntil("it prints the instructions", () => output.includes("Use tabs."));
  box.write("AGENTS.md", "Use spaces.");
  await waitUntil("it prints the edit", () => output.includes("Use spaces."));
}

/** How to run the examples of each section. */
const RUNNERS = {
  async "A shell"(box, code) {
    await new Client({ env: box.env }).call("server.info", {});
    assert.equal(JSON.parse(shell(box, code)).result.sources.at(-1).content, "Use tabs.");
  },

  async MCP(box, code) {
    const client = new McpClient({ name: "test", version: "1" });
    box.defer(() => client.close());
    const server = { ...JSON.parse(code).mcpServers.instructd, cwd: box.repo, env: box.env };
    await client.connect(new StdioClientTransport(server));
    assert.match((await client.callTool({ name: "instructions" })).content[0].text, /Use tabs\./);
  },

  Node(box, code) {
    mkdirSync(join(box.repo, "node_modules"));
    symlinkSync(join(CLIENTS, "node"), join(box.repo, "node_modules/instructd-client"));
    box.write("example.mjs", code);
    return follows(box, process.execPath, ["example.mjs"]);
  },

  Python(box, code) {
    const python = execFileSync("python3", ["-c", "import sys; print(sys.executable)"], { encoding: "utf8" });
    return follows(box, python.trim(), ["-c", code], { PYTHONPATH: join(CLIENTS, "python") });
  },

  Neovim(box, code) {
    box.write(
      "example.lua",
      `vim.opt.runtimepath:append(${JSON.stringify(join(PROJECT, "editors/neovim"))})
      ${code}
      vim.wait(30000, require("instructd").answer)
      io.write(vim.api.nvim_eval_statusline(vim.o.statusline, {}).str)`,
    );
    assert.match(shell(box, "nvim --headless --clean -n -S example.lua -c quit"), /1 instruction$/);
  },

  Rust(box, code) {
    // `cargo test` builds it.
    assert.equal(code, readFileSync(join(PROJECT, "crates/client/examples/follow.rs"), "utf8"));
    return follows(box, join(BUILD, "examples/follow"), []);
  },
};

const sectionsOf = (guide) => readFileSync(join(PROJECT, "docs/guides", guide), "utf8").split(/^## /m);
const sections = [
  ...sectionsOf("programs.md"),
  ...sectionsOf("editors.md").filter((section) => section.startsWith("Neovim\n")),
];
const examples = sections.flatMap((section) =>
  [...section.matchAll(/^```\w*\n(.*?)^```$/gms)].map(([, code]) => ({
    title: section.split("\n")[0],
    code,
  })),
);

const readme = readFileSync(join(PROJECT, "README.md"), "utf8");

test("the README's example works", async (t) => {
  const box = new Sandbox(t);
  box.write("AGENTS.md", "Use tabs.");
  await RUNNERS.Python(box, readme.match(/^```python\n(.*?)^```$/ms)[1]);
});

test("each example has a way to run it", () => {
  assert.deepEqual(new Set(examples.map(({ title }) => title)), new Set(Object.keys(RUNNERS)));
});

for (const { title, code } of examples) {
  test(`the example of "${title}" works`, async (t) => {
    const box = new Sandbox(t);
    box.write("AGENTS.md", "Use tabs.");
    await RUNNERS[title](box, code);
  });
}
