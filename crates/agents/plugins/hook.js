import { execFile } from "node:child_process";
import { command, timeout } from "./installed.js";

/**
 * Runs the hook for one event. It never fails, and it ends in time.
 * @param {object} event
 * @returns {Promise<{ text?: string | null, warning?: string | null }>}
 */
export const runHook = (event) =>
  new Promise((resolve, reject) => {
    const [program, ...words] = command;
    const hook = execFile(
      program,
      words,
      { timeout, killSignal: "SIGKILL", maxBuffer: Infinity },
      (error, printed) => (error ? reject(error) : resolve(printed)),
    );
    hook.stdin?.on("error", reject).end(JSON.stringify(event));
  })
    .then((printed) => JSON.parse(printed || "{}"))
    .catch(() => ({}));
