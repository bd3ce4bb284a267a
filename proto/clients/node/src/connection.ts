/** One connection to the daemon, and the variables that go with its requests. */

import type { Socket } from "node:net";
import {
  createMessageConnection,
  Message,
  type MessageConnection,
  type MessageStrategy,
  ResponseError,
  SocketMessageReader,
  SocketMessageWriter,
} from "vscode-jsonrpc/node";
import { type Endpoint, openSocket } from "./endpoint.js";
import type { Answer, Env, ErrorData, Info, Query, Resolved } from "./protocol.js";

export const TAKES_ENV =
  /^(resolve|render_prompt|subscribe|explain|doctor|conversation\.open|hook\.offer|(profile|permission|skill)\..*)$/;

/** The daemon has refused a call. */
export class CallError extends Error {
  override readonly name = "CallError";
  readonly kind: string;
  readonly field: string | undefined;

  constructor({ kind, message, field }: ErrorData) {
    super(message);
    this.kind = kind;
    this.field = field;
  }
}

export class Connection {
  readonly closed: Promise<void>;
  readonly #rpc: MessageConnection;
  readonly #env: NodeJS.ProcessEnv;
  /** The variables to send. */
  readonly #names = new Set<string>();
  /** Why the daemon could not read a request, such as one that is too large. */
  #refusal: ErrorData | undefined;

  private constructor(socket: Socket, env: NodeJS.ProcessEnv) {
    this.#env = env;
    const messageStrategy: MessageStrategy = {
      handleMessage: (message, next) => {
        if (!Message.isResponse(message) || message.id !== null) return next(message);
        // It names no request, so that one would wait for ever.
        this.#refusal = message.error?.data;
        this.close();
      },
    };
    const [reader, writer] = [new SocketMessageReader(socket), new SocketMessageWriter(socket)];
    this.#rpc = createMessageConnection(reader, writer, undefined, { messageStrategy });
    this.closed = new Promise((resolve) => this.#rpc.onDispose(resolve));
    // Only this rejects the requests that still wait.
    this.#rpc.onClose(() => this.close());
    this.#rpc.listen();
  }

  /** Tries a second time, since a daemon that is going down may still take a connection. */
  static async open(endpoint: Endpoint, triesLeft = 1): Promise<Connection> {
    const connection = new Connection(await openSocket(endpoint), endpoint.env);
    try {
      for (const name of (await connection.request<Info>("server.info", {})).env) connection.#names.add(name);
      return connection;
    } catch (error) {
      connection.close();
      if (triesLeft === 0) throw error;
      return Connection.open(endpoint, triesLeft - 1);
    }
  }

  async request<Result>(method: string, params: object): Promise<Result> {
    const ours: Env = Object.fromEntries([...this.#names].map((name) => [name, this.#env[name] ?? null]));
    const env = { ...ours, ...(params as { env?: Env }).env };
    try {
      return await this.#rpc.sendRequest<Result>(
        method,
        TAKES_ENV.test(method) ? { ...params, env } : params,
      );
    } catch (cause) {
      if (cause instanceof ResponseError && cause.data) throw new CallError(cause.data);
      if (this.#refusal) throw new CallError(this.#refusal);
      throw new Error("the connection to the daemon was lost", { cause });
    }
  }

  /** Asks until the daemon has had each variable that the query reads. */
  async resolve(query: Query): Promise<Resolved> {
    for (;;) {
      const result = await this.request<Resolved>("resolve", query);
      if ("unchanged" in result || !this.learn(result)) return result;
    }
  }

  /** Adds the variables that an answer has read, and that were not sent. Returns whether to ask again. */
  learn(answer: Answer): boolean {
    const lacking = answer.env_read.filter((name) => !this.#names.has(name) && this.#env[name] !== undefined);
    for (const name of lacking) this.#names.add(name);
    return lacking.length > 0;
  }

  onChanged(listener: (push: { subscription: number; result: Answer }) => void): void {
    this.#rpc.onNotification("changed", listener);
  }

  close(): void {
    this.#rpc.dispose();
  }
}
