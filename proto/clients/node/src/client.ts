import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Connection } from "./connection.js";
import { type Endpoint, type Options, socketPath } from "./endpoint.js";
import type { Answer, Methods, Query, Resolved, SubscribeParams } from "./protocol.js";

/** The pause before a new connection. It doubles with each failure. */
const FIRST_PAUSE_MS = 200;
const LONGEST_PAUSE_MS = 5000;

/** Fits into an extension's `context.subscriptions`. */
export interface Subscription {
  dispose(): void;
}

/** Holds no connection between calls, so it needs no closing and a restart of the daemon goes unnoticed. */
export class Client {
  readonly #endpoint: Endpoint;

  constructor({ env = process.env, socket = socketPath(env), program = "instructd" }: Options = {}) {
    // The daemon is started in `/`.
    this.#endpoint = {
      env,
      socket: resolve(socket),
      program: program.includes("/") ? resolve(program) : program,
    };
  }

  /** Gives only `{revision, unchanged}` if that revision is current. */
  call(method: "resolve", params: Query & { if_revision: string | undefined }): Promise<Resolved>;
  /** Rejects with a `CallError` if the daemon refuses. A call is never repeated after a lost connection. */
  call<M extends keyof Methods>(method: M, params: Methods[M][0]): Promise<Methods[M][1]>;
  async call(method: string, params: object): Promise<unknown> {
    const connection = await Connection.open(this.#endpoint);
    try {
      if (method === "resolve") return await connection.resolve(params as Query);
      if (["render_prompt", "conversation.open", "hook.offer"].includes(method)) {
        // Only an answer says which variables the query reads.
        const { cwd, root, dialect, paths, mentions, options, env, trusted } = params as Query;
        const query = { cwd, root, dialect, paths, mentions, options, env, trusted };
        await connection.resolve({ ...query, content: false });
      }
      return await connection.request(method, params);
    } finally {
      connection.close();
    }
  }

  /**
   * Gives `onAnswer` the present answer, then each different one, across restarts of the daemon.
   * Rejects if the first subscription fails. Later failures go to `onError`, and it tries again.
   */
  async subscribe(
    params: SubscribeParams,
    onAnswer: (answer: Answer) => void,
    onError?: (error: unknown) => void,
  ): Promise<Subscription> {
    const disposal = new AbortController();
    const { signal } = disposal;
    let revision: string | undefined;
    const attach = () =>
      this.#attach(params, (answer) => {
        if (answer.revision === revision || signal.aborted) return;
        revision = answer.revision;
        // Apart from the connection, which would swallow what the listener throws.
        queueMicrotask(() => onAnswer(answer));
      });

    let connection = await attach();
    const keepAttached = async (): Promise<void> => {
      let pause = FIRST_PAUSE_MS;
      while (!signal.aborted) {
        await connection.closed;
        try {
          await sleep(pause, undefined, { signal });
          connection = await attach();
          pause = FIRST_PAUSE_MS;
        } catch (error) {
          if (!signal.aborted) onError?.(error);
          pause = Math.min(pause * 2, LONGEST_PAUSE_MS);
        }
      }
      connection.close();
    };
    void keepAttached();
    return {
      dispose() {
        disposal.abort();
        connection.close();
      },
    };
  }

  /** A new connection with one subscription. */
  async #attach(params: SubscribeParams, deliver: (answer: Answer) => void): Promise<Connection> {
    const connection = await Connection.open(this.#endpoint);
    let replaced: number | undefined;
    connection.onChanged(({ subscription, result }) => {
      if (subscription === replaced) return;
      if (!connection.learn(result)) return deliver(result);
      replaced = subscription;
      connection
        .request("unsubscribe", { subscription })
        .then(() => connection.request("subscribe", params))
        .catch(() => connection.close());
    });
    try {
      await connection.request("subscribe", params);
      return connection;
    } catch (error) {
      connection.close();
      throw error;
    }
  }
}
