import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export const PROJECT = resolve(import.meta.dirname, "../../../..");
export const BUILD = resolve(PROJECT, process.env.CARGO_TARGET_DIR ?? "target", "debug");

export async function waitUntil(what, holds) {
  const deadline = performance.now() + 30_000;
  while (!(await holds())) {
    assert.ok(performance.now() < deadline, `still waiting until ${what}`);
    await sleep(5);
  }
}

/** A scratch home and worktree. A daemon in it ends with the test, which removes its socket. */
export class Sandbox {
  #cleanups = [];

  constructor(test) {
    this.base = realpathSync(mkdtempSync(join(tmpdir(), "node-")));
    this.repo = join(this.base, "repo");
    for (const folder of ["home", "run", "repo/.git"]) {
      mkdirSync(join(this.base, folder), { recursive: true, mode: 0o700 });
    }
    this.env = {
      PATH: `${BUILD}:${process.env.PATH}`,
      HOME: join(this.base, "home"),
      XDG_RUNTIME_DIR: join(this.base, "run"),
      INSTRUCTD_ETC_DIR: join(this.base, "etc"),
    };
    test.after(async () => {
      for (const cleanup of this.#cleanups) await cleanup();
      rmSync(this.base, { recursive: true, maxRetries: 3 });
    });
  }

  /** Runs before the folders go, so that nothing starts another daemon in them. */
  defer(cleanup) {
    this.#cleanups.push(cleanup);
  }

  /** One whole save, so that it causes one push. */
  write(relative, text) {
    const path = join(this.repo, relative);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(join(this.base, "draft"), text);
    renameSync(join(this.base, "draft"), path);
  }

  /** Undefined if no daemon listens. It starts none. */
  info() {
    const { status, stdout } = spawnSync("instructd", ["status", "--json"], { env: this.env });
    return status === 0 ? JSON.parse(stdout) : undefined;
  }

  /** Kills this sandbox's daemon, and waits until a subscriber is back on a new one. */
  async killDaemonOfSubscriber() {
    const { pid } = this.info();
    process.kill(pid, "SIGKILL");
    await waitUntil("it has subscribed again", () => {
      const info = this.info();
      return info?.pid !== pid && info?.subscriptions === 1;
    });
  }
}
