// Starts `instructd lsp`, or says how to get it.

import { execFile } from "node:child_process";
import { homedir } from "node:os";
import { promisify } from "node:util";
import * as vscode from "vscode";
import { LanguageClient, type StaticFeature } from "vscode-languageclient/node";
import { changedNotification, type Explain, explainRequest } from "./explain";

const HOW = "How to install it";

const wantsChanges: StaticFeature = {
  fillClientCapabilities(capabilities) {
    capabilities.experimental = { instructdChanged: true };
  },
  initialize() {},
  getState: () => ({ kind: "static" }),
  clear() {},
};

export class Server {
  private client: LanguageClient | undefined;
  private restarts = Promise.resolve();

  constructor(
    private readonly log: vscode.LogOutputChannel,
    private readonly onChange: () => void,
  ) {}

  readonly explain: Explain = async (uri) =>
    this.client?.isRunning() ? this.client.sendRequest(explainRequest, { uri }) : undefined;

  /** One after the other, so that no server is left behind. */
  restart(): Promise<void> {
    this.restarts = this.restarts
      .then(() => this.stop().finally(() => this.start()))
      .catch((error) => this.log.error(error))
      .then(this.onChange);
    return this.restarts;
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    await client?.dispose();
  }

  private async start(): Promise<void> {
    const command = vscode.workspace.getConfiguration("instructd").get<string>("path") || "instructd";
    // Not the workspace, where a relative path would name a program of the repository.
    const options = { cwd: homedir() };
    const problem = await promisify(execFile)(command, ["lsp", "--help"], options).then(
      () => undefined,
      (error) => (error.code === "ENOENT" ? "was not found" : "cannot run as a language server"),
    );
    await vscode.commands.executeCommand("setContext", "instructd.isMissing", problem !== undefined);
    if (problem) {
      const message = `The program ${command} ${problem}. Install it with "cargo install --locked --path crates/instructd" in a clone of instructd, or set instructd.path.`;
      void vscode.window
        .showErrorMessage(message, HOW)
        .then((choice) => choice === HOW && vscode.commands.executeCommand("instructd.howToInstall"));
      return;
    }
    // Any file can be imported, or have instructions that apply to it.
    const clientOptions = { documentSelector: [{ scheme: "file" }], outputChannel: this.log };
    this.client = new LanguageClient("instructd", { command, args: ["lsp"], options }, clientOptions);
    this.client.registerFeature(wantsChanges);
    this.client.onNotification(changedNotification, this.onChange);
    await this.client.start();
  }
}
