// The server's own request and notification, with the fields that the extension reads.

import { NotificationType, RequestType } from "vscode-languageclient/node";

export interface Column {
  dialect: string;
  agent: string;
  tokens: number;
}

export interface Cell {
  verdict: "loaded" | "cut" | "on_read" | "on_request" | "empty" | "error" | "skipped";
  bytes: number;
  causes: { message: string }[];
  globs?: string[];
}

export interface Row {
  path: string;
  tokens: number;
  /** One for each of `agents`. */
  cells: Cell[];
}

export interface Explanation {
  root: string;
  agents: Column[];
  in_use: string[];
  files: Row[];
}

export const explainRequest = new RequestType<{ uri: string }, Explanation, void>("instructd/explain");
export const changedNotification = new NotificationType<object>("instructd/changed");

/** Gives nothing while the server is not running. */
export type Explain = (uri: string) => Promise<Explanation | undefined>;

/** Without a sign of any agent, each may be in use. */
export function isInUse(explanation: Explanation, agent: Column): boolean {
  return explanation.in_use.length === 0 || explanation.in_use.includes(agent.dialect);
}
