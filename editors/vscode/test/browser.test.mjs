// The packed extension in a real editor. SCREENSHOT=FILE also saves the picture for the manual.

import assert from "node:assert/strict";
import { test } from "node:test";
import { build, openEditor } from "./editor.mjs";

const files = {
  "shop/.instructd.toml": 'version = 1\nagents = ["claude", "codex"]\n',
  "shop/AGENTS.md": "# Shop\n\nRun `make test` before each commit.\nKeep prices in cents.\n",
  "shop/CLAUDE.md": "# For Claude Code\n\nPlan before you edit.\n",
  "shop/.claude/rules/python.md": '---\npaths: ["**/*.py"]\n---\nGive each function types.\n',
  "shop/cart.py": "",
};

test("findings, a quick fix, the lens, the hover, the status bar and the view", async (t) => {
  const { page, write, read } = await openEditor(t, { files, programs: [build] });
  const shows = (selector, hasText, state = "visible") =>
    page.locator(selector, { hasText }).first().waitFor({ state });
  const open = async (name) => {
    await page.locator(".sidebar").getByText(name, { exact: true }).first().click();
    await shows(".tab.active", name);
  };
  const line = (hasText) => page.locator(".view-line", { hasText });
  const [lens, row, status] = [".codelens-decoration", ".sidebar .monaco-list-row", ".statusbar-item"];

  await open("cart.py");
  await shows(status, /~17 tokens/);
  await page.locator('.activitybar a[aria-label^="Instructions"]').click();
  await shows(row, /AGENTS\.md.*when there is a CLAUDE\.md/);

  await open("CLAUDE.md");
  await shows(lens, /~10 tokens at the start: Claude Code/);
  await line("Plan before").click();
  await page.keyboard.press("Control+End");
  await page.keyboard.type("Follow @docs/style.md too.\n");
  await shows(".squiggly-warning");
  assert.equal(read("shop/CLAUDE.md"), files["shop/CLAUDE.md"]);
  await shows(row, /docs\/style\.md.*does not exist/);

  await open("AGENTS.md");
  await shows(lens, /not loaded: Claude Code · ~17 tokens at the start: Codex/);
  await line("# Shop").click();
  await page.keyboard.press("Home");
  await page.keyboard.press("Control+k");
  await page.keyboard.press("Control+i");
  await shows(".monaco-hover", /Who loads this file.*Codex: ~17 tokens at the start/s);
  if (process.env.SCREENSHOT) {
    await page.screenshot({ path: process.env.SCREENSHOT });
  }
  await page.keyboard.press("Escape");

  await page.keyboard.press("Control+.");
  await shows(".action-widget .monaco-list-row", /@AGENTS\.md/);
  await page.keyboard.press("Enter");
  await shows(lens, /^(?!.*not loaded).*at the start: Claude Code/);
  await shows(row, /when there is a CLAUDE\.md/, "detached");
  await open("CLAUDE.md");
  await line("@AGENTS.md").waitFor();

  write("shop/docs/style.md", "Use tabs.\n");
  await shows(".squiggly-warning", undefined, "detached");
  await shows(row, /docs\/style\.md.*~3 tokens/);
});

test("without the program it says how to get one", async (t) => {
  const { page } = await openEditor(t, { files, programs: [] });
  await page.locator(".notification-toast", { hasText: /instructd was not found.*cargo install/ }).waitFor();
  await page.locator('.activitybar a[aria-label^="Instructions"]').click();
  await page.locator(".welcome-view", { hasText: "How to install it" }).waitFor();
});
