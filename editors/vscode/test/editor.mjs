// code-server with the packed extension, in a scratch home, and a page of Chromium that shows it.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import * as path from "node:path";
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";

const extension = path.resolve(import.meta.dirname, "..");
export const build = path.resolve(extension, "../..", process.env.CARGO_TARGET_DIR ?? "target", "debug");

const SETTINGS = {
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
  "editor.quickSuggestions": { other: "off", comments: "off", strings: "off" },
  "extensions.autoCheckUpdates": false,
  "files.autoSave": "off",
  "git.enabled": false,
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
};

function locate(program) {
  return execFileSync("sh", ["-c", `command -v ${program} || { echo "${program} is needed" >&2; exit 1; }`])
    .toString()
    .trim();
}

/** Only `programs` and the folders of code-server and the system are on its PATH. */
export async function openEditor(t, { files, programs }) {
  const base = fs.realpathSync(fs.mkdtempSync(path.join(tmpdir(), "vscode-")));
  const write = (name, text) => {
    fs.mkdirSync(path.dirname(path.join(base, name)), { recursive: true });
    fs.writeFileSync(path.join(base, name), text);
  };
  const all = { ...files, "shop/.git/HEAD": "", "data/User/settings.json": JSON.stringify(SETTINGS) };
  for (const [name, text] of Object.entries(all)) {
    write(name, text);
  }
  const program = locate("code-server");
  const env = {
    HOME: path.join(base, "home"),
    INSTRUCTD_ETC_DIR: path.join(base, "etc"),
    EXTENSIONS_GALLERY: "{}",
    PATH: [...programs, path.dirname(program), "/usr/bin", "/bin"].join(":"),
  };
  // The editor asks a login shell for the PATH.
  write("home/.profile", `PATH='${env.PATH}'\n`);
  const data = ["--user-data-dir", path.join(base, "data")];
  execFileSync(program, [...data, "--install-extension", path.join(extension, "instructd.vsix")], { env });

  const flags = ["--auth=none", "--bind-addr=127.0.0.1:0", "--disable-telemetry", "--disable-update-check"];
  const server = spawn(program, [...data, ...flags, "--disable-workspace-trust"], { env, detached: true });
  let browser;
  t.after(async () => {
    await browser?.close();
    process.kill(-server.pid, "SIGKILL");
    await once(server, "close");
    fs.rmSync(base, { recursive: true, maxRetries: 5 });
  });
  let address;
  for await (const line of createInterface(server.stdout)) {
    address = line.match(/listening on (http:\S+)/)?.[1];
    if (address) break;
  }
  server.stdout.resume();
  server.stderr.resume();

  browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? locate("chromium") });
  const page = await browser.newPage({ viewport: { width: 1280, height: 560 } });
  page.setDefaultTimeout(120_000);
  await page.route(
    (url) => url.hostname !== "127.0.0.1",
    (route) => route.abort(),
  );
  await page.goto(`${address}?folder=${path.join(base, "shop")}`);
  return { page, write, read: (name) => fs.readFileSync(path.join(base, name), "utf8") };
}
