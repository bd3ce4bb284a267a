export { Client, type Subscription } from "./client.js";
export { CallError } from "./connection.js";
export { type Options, socketPath } from "./endpoint.js";
export type * from "./protocol.js";
