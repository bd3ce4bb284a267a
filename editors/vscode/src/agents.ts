// The view of agents and their files.

import * as path from "node:path";
import * as vscode from "vscode";
import { type Cell, type Explain, type Explanation, isInUse, type Row } from "./explain";

const { Collapsed, Expanded } = vscode.TreeItemCollapsibleState;

type Item = vscode.TreeItem & { children?: Item[] };

export class Agents implements vscode.TreeDataProvider<Item>, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChangeTreeData = this.changed.event;

  constructor(private readonly explain: Explain) {}

  /** The editor asks again only if the view can be seen. */
  refresh(): void {
    this.changed.fire();
  }

  getTreeItem(item: Item): Item {
    return item;
  }

  async getChildren(parent?: Item): Promise<Item[]> {
    if (parent) {
      return parent.children ?? [];
    }
    const folders = await Promise.all((vscode.workspace.workspaceFolders ?? []).map((it) => this.folder(it)));
    const shown = folders.filter((folder) => folder.children?.length);
    return folders.length === 1 ? (shown[0]?.children ?? []) : shown;
  }

  private async folder(folder: vscode.WorkspaceFolder): Promise<Item> {
    const id = folder.uri.toString();
    const children = await this.explain(id).then(
      (explanation) => (explanation ? agents(id, explanation) : []),
      (error: Error) => [{ label: error.message, iconPath: new vscode.ThemeIcon("error") }],
    );
    return { id, label: folder.name, collapsibleState: Expanded, children };
  }

  dispose(): void {
    this.changed.dispose();
  }
}

/** Those in use come first, and are open. */
function agents(folder: string, explanation: Explanation): Item[] {
  const items = explanation.agents.map((agent, column): Item => {
    const isUsed = isInUse(explanation, agent);
    return {
      id: `${folder} ${agent.dialect}`,
      label: agent.agent,
      description: `~${agent.tokens} tokens at the start${isUsed ? "" : ", not in use"}`,
      collapsibleState: isUsed ? Expanded : Collapsed,
      children: explanation.files.flatMap((row) => {
        const cell = row.cells[column];
        return cell ? [file(explanation.root, row, cell)] : [];
      }),
    };
  });
  return [Expanded, Collapsed].flatMap((state) => items.filter((item) => item.collapsibleState === state));
}

function file(root: string, row: Row, cell: Cell): Item {
  const [icon, description] = fate(row, cell);
  const relative = path.relative(root, row.path);
  const label = relative.startsWith("../") ? row.path : relative;
  const causes = cell.causes.map((cause) => cause.message);
  return {
    label,
    description,
    tooltip: [...new Set([label, description, ...causes])].join("\n"),
    iconPath: new vscode.ThemeIcon(icon),
    command: { title: "Open", command: "vscode.open", arguments: [vscode.Uri.file(row.path)] },
  };
}

/** An icon and a few words. */
function fate(row: Row, cell: Cell): [string, string] {
  const cause = cell.causes[0]?.message ?? "it is not loaded";
  switch (cell.verdict) {
    case "loaded":
      return ["check", `~${row.tokens} tokens`];
    case "cut":
      return ["warning", `cut to ${cell.bytes} bytes`];
    case "on_read":
      return ["clock", cell.globs?.length ? `on a read of ${cell.globs.join(", ")}` : "on a read"];
    case "on_request":
      return ["clock", "on request"];
    case "error":
      return ["error", cause];
    default:
      return ["circle-slash", cause];
  }
}
