vim.opt.runtimepath:prepend(vim.env.PLUGIN)
local uv = vim.uv or vim.loop
local instructd = require("instructd")

local cases = {}

local function wait_until(what, holds)
  assert(vim.wait(30000, holds, 5), "still waiting until " .. what)
end

local function same(got, wanted)
  assert(vim.deep_equal(got, wanted), vim.inspect({ got = got, wanted = wanted }))
end

-- One whole save, so that it causes one push.
local function write(path, text)
  vim.fn.mkdir(vim.fn.fnamemodify(path, ":h"), "p")
  vim.fn.writefile(vim.split(text, "\n"), "../draft", "b")
  assert(uv.fs_rename("../draft", path))
end

local function texts()
  local all = {}
  for _, source in ipairs((instructd.answer() or { sources = {} }).sources) do
    table.insert(all, source.content)
  end
  return table.concat(all, " ")
end

local function wait_for_texts(wanted)
  wait_until("the texts are " .. wanted:sub(1, 40), function()
    return texts() == wanted
  end)
end

-- Empty if no daemon listens. It starts none.
local function info()
  local output = vim.fn.system({ "instructd", "status", "--json" })
  return vim.v.shell_error == 0 and vim.json.decode(output) or {}
end

local function shown()
  return table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, false), "\n")
end

local function diagnostic(path, code)
  for _, found in ipairs(vim.diagnostic.get()) do
    if found.code == code and found.bufnr == vim.fn.bufnr(path) then
      return found
    end
  end
end

local function first_warning(options)
  local warning
  vim.notify = function(message)
    warning = message
  end
  instructd.setup(options)
  wait_until("it warns", function()
    return warning ~= nil
  end)
  same(instructd.status(), "instructd: error")
  return warning
end

function cases.each_edit_comes_once_and_it_outlasts_the_daemon()
  local seen = {}
  vim.api.nvim_create_autocmd("User", {
    pattern = "InstructdChanged",
    callback = function()
      table.insert(seen, texts())
    end,
  })
  write("AGENTS.md", "One.")
  instructd.setup()
  wait_for_texts("One.")
  write("AGENTS.md", "Twö 🙂")
  wait_for_texts("Twö 🙂")

  local killed = info().pid
  uv.kill(killed, "sigkill")
  wait_until("it has subscribed again", function()
    local now = info()
    return now.pid ~= killed and now.subscriptions == 1
  end)
  write("AGENTS.md", "Three.")
  wait_for_texts("Three.")
  same(seen, { "One.", "Twö 🙂", "Three." })
end

function cases.a_long_text_arrives_whole()
  local long = ("Twö words.\n"):rep(30000) .. "End."
  write("AGENTS.md", long)
  instructd.setup()
  wait_for_texts(long)
end

function cases.the_status_and_the_view_are_live()
  write("AGENTS.md", "Use tabs.")
  instructd.setup()
  vim.cmd("Instructions")
  wait_for_texts("Use tabs.")
  same(instructd.status(), "1 instruction")
  assert(shown():find("## AGENTS.md (project, loaded)\nUse tabs.", 1, true), shown())

  write(".cursorrules", "Use spaces.")
  wait_for_texts("Use spaces.")
  same(instructd.status(), "1 instruction, 1 lost")
  assert(shown():find("Use spaces.", 1, true), shown())
  assert(vim.fn.search("^- AGENTS.md: ") > 0, shown())
  vim.cmd("normal \r")
  same(vim.fn.expand("%:t"), "AGENTS.md")
  vim.cmd("Instructions")
  vim.cmd("Instructions")
  same(#vim.api.nvim_list_wins(), 3)
end

function cases.it_follows_the_buffer_and_the_folder()
  write("AGENTS.md", "Root.")
  write("api/AGENTS.md", "Nested.")
  write("../other/AGENTS.md", "Other.")
  instructd.setup({ dialect = "universal" })
  wait_for_texts("Root.")
  vim.cmd("edit a.lua | edit b.lua | edit api/a.lua")
  wait_for_texts("Root. Nested.")
  vim.cmd("enew | cd ../other")
  wait_for_texts("Other.")
  wait_until("one subscription is left", function()
    return info().subscriptions == 1
  end)
end

function cases.it_recovers_from_a_name_that_is_not_utf8()
  write("AGENTS.md", "Root.")
  write("api/AGENTS.md", "Nested.")
  vim.cmd("edit caf\233.lua")
  assert(first_warning({ dialect = "universal" }):find("unicode"))
  vim.cmd("edit api/a.lua")
  wait_for_texts("Root. Nested.")
end

function cases.findings_come_and_go_as_diagnostics()
  write("AGENTS.md", "Use tabs.")
  write(".cursorrules", "Use spaces.")
  write("../home/.config/zed/settings.json", "{}")
  instructd.setup()
  wait_until("the finding comes", function()
    return diagnostic("AGENTS.md", "shadowed") ~= nil
  end)
  same(diagnostic("AGENTS.md", "shadowed").severity, vim.diagnostic.severity.WARN)
  os.remove(".cursorrules")
  wait_until("the finding goes", function()
    return diagnostic("AGENTS.md", "shadowed") == nil
  end)
end

function cases.the_doctor_does_not_walk_the_home_folder()
  local session, calls = require("instructd.session"), 0
  session.diagnose = function()
    calls = calls + 1
  end
  write("AGENTS.md", "Root.")
  vim.cmd("cd ../home")
  instructd.setup({ lsp = false })
  wait_until("an answer comes", instructd.answer)
  same(calls, 0)
  vim.cmd("cd ../repo")
  wait_for_texts("Root.")
  same(calls, 1)
end

function cases.a_save_brings_findings_at_their_byte_column()
  write("AGENTS.md", "Root.")
  write("api/AGENTS.md", "Fine.")
  instructd.setup()
  vim.cmd("edit api/AGENTS.md")
  wait_for_texts("Root.")
  vim.api.nvim_buf_set_lines(0, 1, 1, false, { "é🙂 \226\128\174hidden" })
  vim.cmd("silent write")
  wait_until("the finding comes", function()
    return diagnostic("%", "hidden_characters") ~= nil
  end)
  local found = diagnostic("%", "hidden_characters")
  same({ found.lnum, found.col, found.end_col }, { 1, 7, 10 })
end

function cases.the_server_finds_a_fault_in_unsaved_text_and_fixes_another()
  if not require("instructd.lsp").is_supported() then
    return print("skipped: this Neovim is too old for the language server")
  end
  write("AGENTS.md", "Root.")
  write("CLAUDE.md", "Fine.")
  instructd.setup()
  vim.cmd("set hidden | edit CLAUDE.md")
  vim.api.nvim_buf_set_lines(0, 1, 1, false, { "é🙂 \226\128\174hidden" })
  wait_until("the finding comes", function()
    return diagnostic("%", "hidden_characters") ~= nil
  end)
  local found = diagnostic("%", "hidden_characters")
  same({ found.lnum, found.col, found.end_col }, { 1, 7, 10 })

  vim.cmd("edit AGENTS.md")
  wait_until("the other file has its finding and its lens", function()
    local lenses = vim.lsp.codelens.get(vim.lsp.codelens.enable and {} or 0)
    return diagnostic("%", "shadowed") and vim.inspect(lenses):find("not loaded: Claude Code")
  end)
  vim.lsp.buf.code_action({ context = { only = { "quickfix" } }, apply = true })
  wait_until("the fix has worked", function()
    return diagnostic("%", "shadowed") == nil
  end)
  same(vim.fn.getbufline("CLAUDE.md", 4), { "@AGENTS.md" })

  write("../other/CLAUDE.md", "@gone.md")
  vim.cmd("cd ../other")
  wait_until("the new folder is examined", function()
    return diagnostic(uv.cwd() .. "/CLAUDE.md", "broken_import") ~= nil
  end)
end

function cases.it_has_help_and_a_health_check()
  vim.cmd("help instructd.setup()")
  same(vim.fn.expand("%:t"), "instructd.txt")
  local function health(wanted)
    vim.cmd("silent checkhealth instructd")
    wait_until("the check says " .. wanted, function()
      return shown():find(wanted, 1, true) ~= nil
    end)
    vim.cmd("bwipeout!")
  end
  health("The plugin is not set up.")
  instructd.setup()
  wait_until("an answer comes", instructd.answer)
  health("The daemon answers: 0 instructions")
  health(require("instructd.lsp").is_supported() and "The language server runs." or "needs Neovim 0.11")
  instructd.setup({ program = "no-such-program" })
  health("cargo install")
end

function cases.the_editors_variables_count_not_the_daemons()
  instructd.setup()
  wait_until("the daemon runs", instructd.answer)
  write("../codex/AGENTS.md", "Personal.")
  write("../home/.config/opencode/opencode.json", '{"instructions": ["{env:STYLE}.md"]}')
  write("terse.md", "Be terse.")
  vim.env.CODEX_HOME, vim.env.STYLE = uv.fs_realpath("../codex"), "terse"
  instructd.setup({ dialect = "codex" })
  wait_for_texts("Personal.")
  instructd.setup({ dialect = "opencode" })
  wait_for_texts("Be terse.")
end

function cases.it_finds_the_socket_where_the_daemon_puts_it()
  local settings = { XDG_RUNTIME_DIR = "relative", XDG_STATE_HOME = "/state", INSTRUCTD_SOCKET = "/own.sock" }
  for _, name in ipairs({ "XDG_RUNTIME_DIR", "XDG_STATE_HOME", "INSTRUCTD_SOCKET" }) do
    vim.env[name] = settings[name]:gsub("^/", vim.env.HOME .. "/")
    instructd.setup()
    wait_until("it has subscribed", function()
      return info().subscriptions == 1
    end)
  end
end

function cases.a_problem_is_named()
  assert(first_warning({ program = "no-such-program" }):find("no-such-program: ENOENT", 1, true))
  assert(first_warning({ dialect = "typo" }):find("typo"))
  -- Only root can give the scratch socket away.
  if uv.getuid() == 0 then
    assert(uv.fs_chown(info().socket, 12345, 12345))
    assert(first_warning():find("belongs to another user"))
  end
  vim.fn.mkdir("../open")
  assert(uv.fs_chmod("../open", tonumber("777", 8)))
  vim.env.INSTRUCTD_SOCKET = uv.fs_realpath("../open") .. "/a.sock"
  assert(first_warning():find("others can write"))
end

cases[vim.env.CASE]()
-- An error in a callback fails no assertion by itself.
local messages = vim.fn.execute("messages")
assert(not messages:find("stack traceback"), messages)
vim.cmd("qall!")
