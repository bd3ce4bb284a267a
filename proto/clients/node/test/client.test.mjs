import assert from "node:assert/strict";
import { chmodSync, chownSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { TAKES_ENV } from "../dist/connection.js";
import { Client, socketPath } from "../dist/index.js";
import { Sandbox, waitUntil } from "./sandbox.mjs";

const texts = ({ sources }) => sources.flatMap((source) => source.content ?? []).join();

test("a subscriber gets each edit once, and outlasts the daemon", async (t) => {
  const box = new Sandbox(t);
  box.write("AGENTS.md", "One.");
  const seen = [];
  const client = new Client({ env: box.env });
  const subscription = await client.subscribe({ cwd: box.repo }, (answer) => seen.push(texts(answer)));
  box.defer(subscription.dispose);
  await waitUntil("the first answer comes", () => seen.length === 1);
  box.write("AGENTS.md", "Twö 🙂");
  await waitUntil("the edit comes", () => seen.length === 2);

  await box.killDaemonOfSubscriber();
  box.write("AGENTS.md", "Three.");
  await waitUntil("the next edit comes", () => seen.includes("Three."));
  assert.deepEqual(seen, ["One.", "Twö 🙂", "Three."]);

  subscription.dispose();
  await waitUntil("it has unsubscribed", () => box.info().subscriptions === 0);
});

test("a conversation goes on after the daemon was killed", async (t) => {
  const box = new Sandbox(t);
  box.write("AGENTS.md", "Root.");
  box.write("api/AGENTS.md", "Nested.");
  const client = new Client({ env: box.env });
  const opened = await client.call("conversation.open", { cwd: box.repo, dialect: "universal" });
  assert.equal(texts(opened), "Root.");
  process.kill(box.info().pid, "SIGKILL");
  const { conversation } = opened;
  assert.equal(
    texts(await client.call("conversation.touch", { conversation, paths: ["api/a.ts"] })),
    "Nested.",
  );
});

test("calls that begin together end at one daemon", async (t) => {
  const client = new Client({ env: new Sandbox(t).env });
  const infos = await Promise.all([1, 2, 3].map(() => client.call("server.info", {})));
  assert.equal(new Set(infos.map((info) => info.pid)).size, 1);
});

test("the client's variables count, not the daemon's", async (t) => {
  const box = new Sandbox(t);
  await new Client({ env: box.env }).call("server.info", {});
  box.write("codex/AGENTS.md", "Personal.");
  box.write("../home/.config/opencode/opencode.json", '{"instructions": ["{env:STYLE}.md"]}');
  box.write("terse.md", "Be terse.");
  const client = new Client({ env: { ...box.env, CODEX_HOME: join(box.repo, "codex"), STYLE: "terse" } });
  const resolve = async (query) => texts(await client.call("resolve", { cwd: box.repo, ...query }));
  assert.equal(await resolve({ dialect: "codex" }), "Personal.");
  assert.equal(await resolve({ dialect: "codex", env: { CODEX_HOME: null } }), "");
  assert.equal(await resolve({ dialect: "opencode" }), "Be terse.");

  const query = { cwd: box.repo, dialect: "opencode" };
  assert.match((await client.call("render_prompt", query)).prompt, /Be terse\./);
  assert.equal(texts(await client.call("conversation.open", { ...query, key: "a" })), "Be terse.");

  const seen = [];
  box.defer((await client.subscribe(query, (answer) => seen.push(texts(answer)))).dispose);
  await waitUntil("an answer comes", () => seen.length > 0);
  assert.deepEqual(seen, ["Be terse."]);
  assert.equal(box.info().subscriptions, 1);
});

test("the variables go to each method that takes them", async (t) => {
  const { methods } = await new Client({ env: new Sandbox(t).env }).call("rpc.discover", {});
  for (const { name, params } of methods) {
    assert.equal(
      TAKES_ENV.test(name),
      params.some((param) => param.name === "env"),
      name,
    );
  }
});

test("a current revision brings no answer", async (t) => {
  const box = new Sandbox(t);
  const client = new Client({ env: box.env });
  const { revision } = await client.call("resolve", { cwd: box.repo });
  const again = await client.call("resolve", { cwd: box.repo, if_revision: revision });
  assert.deepEqual(again, { revision, unchanged: true });
});

test("it finds the socket where the daemon puts it", async (t) => {
  for (const variables of [
    (base) => ({ INSTRUCTD_SOCKET: join(base, "own.sock") }),
    (base) => ({ XDG_RUNTIME_DIR: "relative", XDG_STATE_HOME: join(base, "state") }),
    () => ({ INSTRUCTD_SOCKET: "", XDG_RUNTIME_DIR: "" }),
  ]) {
    const box = new Sandbox(t);
    Object.assign(box.env, variables(box.base));
    const { pid } = await new Client({ env: box.env }).call("server.info", {});
    assert.equal(box.info().pid, pid);
  }
});

test("a refusal names its kind and field", async (t) => {
  const client = new Client({ env: new Sandbox(t).env });
  const refusal = { name: "CallError", kind: "invalid_params", field: "cwd" };
  await assert.rejects(client.call("resolve", { cwd: "relative" }), refusal);
  await assert.rejects(client.subscribe({ cwd: "relative" }, assert.fail), refusal);
});

test("a request that is too large is refused", async (t) => {
  const { env, repo } = new Sandbox(t);
  const call = new Client({ env }).call("render_prompt", { cwd: repo, vars: { a: "x".repeat(5 << 20) } });
  await assert.rejects(call, { name: "CallError", kind: "too_large" });
});

test("a daemon that cannot start says why", async (t) => {
  const { base, env } = new Sandbox(t);
  await assert.rejects(
    new Client({ env, program: join(base, "none") }).call("server.info", {}),
    /none ENOENT/,
  );
  mkdirSync(join(base, "open"));
  chmodSync(join(base, "open"), 0o777);
  const client = new Client({ env, socket: join(base, "open/a.sock") });
  await assert.rejects(client.call("server.info", {}), /others can write/);
});

test("another user's socket is refused", {
  skip: process.geteuid() !== 0 && "chown needs root",
}, async (t) => {
  const { env } = new Sandbox(t);
  const client = new Client({ env });
  await client.call("server.info", {});
  chownSync(socketPath(env), 12345, 12345);
  await assert.rejects(client.call("server.info", {}), /belongs to another user/);
});
