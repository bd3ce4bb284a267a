// The status bar item: the tokens of instructions that apply to the open file.

import * as vscode from "vscode";
import { type Explain, isInUse } from "./explain";

export class Status implements vscode.Disposable {
  private readonly item = vscode.window.createStatusBarItem("tokens", vscode.StatusBarAlignment.Right);
  private latest = 0;

  constructor(private readonly explain: Explain) {
    this.item.name = "Instruction tokens";
    this.item.command = "instructd.agents.focus";
  }

  async refresh(): Promise<void> {
    const turn = ++this.latest;
    const uri = vscode.window.activeTextEditor?.document.uri;
    const explanation =
      uri?.scheme === "file" ? await this.explain(uri.toString()).catch(() => undefined) : undefined;
    if (turn !== this.latest) {
      return;
    }
    const agents = explanation?.agents.filter((agent) => isInUse(explanation, agent)) ?? [];
    if (agents.length === 0) {
      this.item.hide();
      return;
    }
    const tokens = agents.map((agent) => agent.tokens);
    const [least, most] = [Math.min(...tokens), Math.max(...tokens)];
    const lines = agents.map((agent) => `${agent.agent}: ~${agent.tokens}`);
    this.item.text = `$(book) ~${least === most ? most : `${least}–${most}`} tokens`;
    this.item.tooltip = ["Instructions that apply to this file", ...lines].join("\n");
    this.item.show();
  }

  dispose(): void {
    this.item.dispose();
  }
}
