import * as vscode from "vscode";
import { Agents } from "./agents";
import { Server } from "./server";
import { Status } from "./status";

let server: Server | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const log = vscode.window.createOutputChannel("instructd", { log: true });
  const running = new Server(log, () => {
    agents.refresh();
    void status.refresh();
  });
  const agents = new Agents(running.explain);
  const status = new Status(running.explain);
  server = running;
  context.subscriptions.push(
    log,
    agents,
    status,
    vscode.window.registerTreeDataProvider("instructd.agents", agents),
    vscode.window.onDidChangeActiveTextEditor(() => status.refresh()),
    vscode.workspace.onDidChangeWorkspaceFolders(() => agents.refresh()),
    vscode.workspace.onDidChangeConfiguration(
      (it) => it.affectsConfiguration("instructd.path") && running.restart(),
    ),
    vscode.commands.registerCommand("instructd.restart", () => running.restart()),
    vscode.commands.registerCommand("instructd.howToInstall", () =>
      vscode.commands.executeCommand("extension.open", context.extension.id),
    ),
  );
  await running.restart();
}

export async function deactivate(): Promise<void> {
  await server?.stop();
}
