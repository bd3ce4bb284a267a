/** Finds the daemon's socket, and starts a daemon where none listens. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:fs";
import { mkdir, open, readFile, stat } from "node:fs/promises";
import { createConnection, type Socket } from "node:net";
import { homedir } from "node:os";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export interface Options {
  /** Default: `socketPath(env)`. */
  socket?: string;
  /** What to start if no daemon listens. Default: `instructd`, from `PATH`. */
  program?: string;
  /** The agent's variables. Default: this process's. */
  env?: NodeJS.ProcessEnv;
}

export type Endpoint = Required<Options>;

const IDLE_SECONDS = 600;
const START_MS = 5000;
/** A daemon that we start may lose to one that is starting, or still stopping. */
const START_TRIES = 3;
const RIVAL_MS = 100;

/** `$INSTRUCTD_SOCKET`, else `instructd/instructd.sock` in the runtime folder, else in the state folder. */
export function socketPath(env: NodeJS.ProcessEnv = process.env): string {
  if (env.INSTRUCTD_SOCKET) return resolve(env.INSTRUCTD_SOCKET);
  const home = env.HOME || homedir();
  const xdg = [env.XDG_RUNTIME_DIR, env.XDG_STATE_HOME].find((folder) => folder && isAbsolute(folder));
  const base =
    process.platform === "darwin"
      ? join(home, "Library/Application Support")
      : (xdg ?? join(home, ".local/state"));
  return join(base, "instructd/instructd.sock");
}

export async function openSocket(endpoint: Endpoint): Promise<Socket> {
  return (await tryOpen(endpoint.socket)) ?? (await start(endpoint));
}

/** Undefined if nothing listens. */
async function tryOpen(path: string): Promise<Socket | undefined> {
  let socket: Socket | undefined;
  try {
    if ((await stat(path)).uid !== process.geteuid?.()) throw new Error(`${path} belongs to another user`);
    socket = createConnection(path);
    await once(socket, "connect");
    return socket;
  } catch (error) {
    socket?.destroy();
    const { code } = error as NodeJS.ErrnoException;
    if (code === "ENOENT" || code === "ECONNREFUSED" || code === "ECONNRESET") return undefined;
    throw error;
  }
}

async function start(endpoint: Endpoint): Promise<Socket> {
  const log = `${endpoint.socket}.log`;
  const deadline = performance.now() + START_MS;
  let loggedBefore = 0;
  for (let tries = 0; tries < START_TRIES && performance.now() < deadline; tries++) {
    loggedBefore = (await stat(log).catch(() => undefined))?.size ?? 0;
    const isRunning = await spawnDaemon(endpoint, log);
    const patience = performance.now() + RIVAL_MS;
    while (performance.now() < (isRunning() ? deadline : patience)) {
      await sleep(5);
      const socket = await tryOpen(endpoint.socket);
      if (socket) return socket;
    }
  }
  const said = (await readFile(log)).subarray(loggedBefore).toString().trim();
  throw new Error(`cannot start the daemon: ${said || `nothing listens on ${endpoint.socket}`}`);
}

async function spawnDaemon({ socket, program, env }: Endpoint, logPath: string): Promise<() => boolean> {
  await mkdir(dirname(socket), { recursive: true, mode: 0o700 });
  const { O_WRONLY, O_CREAT, O_APPEND, O_NOFOLLOW } = constants;
  // Not truncated: a rival's daemon may have won by now, and this is its log.
  const log = await open(logPath, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW, 0o600);
  try {
    const args = ["serve", "--exit-when-idle", `${IDLE_SECONDS}`, "--socket", socket];
    const child = spawn(program, args, {
      cwd: "/",
      env,
      detached: true,
      stdio: ["ignore", "ignore", log.fd],
    });
    await once(child, "spawn");
    child.unref();
    return () => child.exitCode === null && child.signalCode === null;
  } catch (cause) {
    throw new Error(`cannot start the daemon: ${(cause as Error).message}`, { cause });
  } finally {
    await log.close();
  }
}
