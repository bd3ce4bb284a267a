-- `:checkhealth instructd`

local instructd = require("instructd")
local lsp = require("instructd.lsp")

local M = {}

---The functions had other names before Neovim 0.10.
local function report(kind, ...)
  local health = vim.health or require("health")
  local say = health[kind] or health["report_" .. kind]
  say(...)
end

local function check_server(options)
  if not lsp.is_supported() then
    report("warn", "The language server needs Neovim 0.11. Findings come when you save.")
  elseif not options.lsp then
    report("info", "The language server is turned off.")
  elseif lsp.client() then
    report("ok", "The language server runs.")
  else
    report("error", "The language server does not run.", { "Its log is " .. vim.lsp.log.get_filename() })
  end
end

function M.check()
  local options, problem = instructd.state()
  local program = options and options.program or "instructd"
  report("start", "instructd")
  if vim.fn.executable(program) == 0 then
    local advice = "Run `cargo install --locked --path crates/instructd` in a clone of instructd."
    return report("error", "The program " .. program .. " was not found.", { advice })
  end
  report("ok", vim.trim(vim.fn.system({ program, "--version" })) .. " at " .. vim.fn.exepath(program))
  if not options then
    return report("warn", "The plugin is not set up.", { 'Call require("instructd").setup().' })
  end
  if problem then
    report("error", "The daemon gives no answer: " .. problem)
  elseif instructd.answer() then
    report("ok", "The daemon answers: " .. instructd.status())
  else
    report("warn", "The daemon has not answered yet.")
  end
  check_server(options)
end

return M
