/** The wire types, and names for the parts that several methods share. */

import type * as wire from "./wire.js";

export type * from "./wire.js";

export type Query = Omit<wire.ResolveParams, "if_revision">;
export type Place = Pick<Query, "cwd" | "root" | "env" | "trusted">;
/** Takes precedence over the variables that the client sends by itself. */
export type Env = NonNullable<Query["env"]>;

/** Each method's params and result. */
export interface Methods extends wire.Methods {
  /** Without `if_revision`, the result is always an answer. */
  resolve: [Query, wire.Answer];
}
