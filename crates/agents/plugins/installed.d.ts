// `hook install` joins a plugin's modules into one file, and defines these at its top.

/** The hook's program and arguments. */
export const command: [string, ...string[]];
/** Milliseconds after which the hook is ended. */
export const timeout: number;
/** The names of the agent's tools that touch files. */
export const tools: string[];
