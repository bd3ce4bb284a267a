/** The wire types of an editor's or an agent's daily calls. `proto/openrpc.json` describes each field. */

/** A newer daemon may send other values. */
type Open<Known extends string> = Known | (string & Record<never, never>);

export type Dialect = Open<
  "zed" | "zett" | "claude" | "codex" | "gemini" | "opencode" | "copilot" | "cursor" | "universal"
>;
export type Scope = Open<"managed" | "personal" | "project" | "local">;
export type Env = Record<string, string | null>;

export interface Place {
  cwd: string;
  root?: string;
  /** Takes precedence over the variables that the client sends by itself. */
  env?: Env;
  trusted?: boolean;
}

export interface Query extends Place {
  dialect?: Dialect;
  paths?: string[];
  mentions?: string[];
  options?: Record<string, unknown>;
  content?: boolean;
}

export interface PromptOptions {
  template?: string;
  profile?: string;
  tools?: string[];
  vars?: Record<string, unknown>;
}

export interface SubscribeParams extends Query {
  prompt?: PromptOptions;
}

export interface Source {
  id: string;
  path: string | null;
  real_path?: string;
  key?: string;
  scope: Scope;
  state: Open<"loaded" | "empty" | "error">;
  why: Open<"start" | "setting" | "import" | "nested" | "glob">;
  by?: string;
  content?: string;
  error?: string;
  bytes: number;
  cut_bytes: number;
  digest?: string;
  imports?: string[];
  notes?: { code: string; message: string; line?: number; related?: string }[];
}

export interface Skipped {
  path: string;
  reason: string;
  message: string;
  by?: string;
  key?: string;
  line?: number;
  globs?: string[];
}

export interface ErrorData {
  kind: string;
  message: string;
  field?: string;
}

export interface Answer {
  revision: string;
  dialect: Dialect;
  root: string;
  trusted: boolean;
  sources: Source[];
  skipped: Skipped[];
  complete: boolean;
  env_read: string[];
  prompt?: string;
  /** In a push, while no answer can be made. */
  error?: ErrorData;
}

export interface Delivery {
  conversation: string;
  sources: Source[];
  changed: string[];
  removed: { id: string; path: string | null; reason?: string }[];
  profile?: string;
}

export interface Position {
  line: number;
  character: number;
}

export interface Finding {
  code: string;
  severity: Open<"error" | "warning" | "note">;
  path: string;
  /** As in LSP, and so as in `vscode.Range`. */
  range?: { start: Position; end: Position };
  related: string[];
  dialects: Dialect[];
  message: string;
  fix?: { message: string };
}

export interface Skill {
  name: string;
  description: string;
  path: string;
  scope: Scope;
  disable_model_invocation: boolean;
  in_catalogue: boolean;
}

export interface Info {
  version: string;
  protocol: number;
  pid: number;
  methods: string[];
  dialects: Dialect[];
  env: string[];
  subscriptions: number;
  faults: string[];
}

interface Conversation {
  conversation: string;
}

/** Each method's params and result. Declaration merging adds more. */
export interface Methods {
  resolve: [Query, Answer];
  render_prompt: [Query & PromptOptions, { revision: string; prompt: string }];
  doctor: [Place & { dialects?: Dialect[]; ignore?: string[] }, { findings: Finding[] }];
  "conversation.open": [Query & { key?: string; fork_of?: string; profile?: string }, Delivery];
  "conversation.touch": [
    Conversation & { paths?: string[]; mentions?: string[]; profile?: string },
    Delivery,
  ];
  "conversation.compact": [Conversation, Delivery];
  "conversation.move": [Conversation & { cwd: string }, Delivery];
  "conversation.fork": [Conversation, Conversation];
  "conversation.close": [Conversation, boolean];
  "skill.list": [Place, { skills: Skill[]; skipped: Skipped[] }];
  "skill.read": [Place & { name: string; path?: string }, { skill: Skill; path: string; content: string }];
  "trust.set": [{ root: string; trusted: boolean }, { root: string; trusted: boolean }];
  "server.info": [Record<string, never>, Info];
}
