-- Shows which instructions apply to the current folder and file. It keeps to the API of Neovim 0.7.

local Session = require("instructd.session")
local diagnostics = require("instructd.diagnostics")
local lsp = require("instructd.lsp")
local view = require("instructd.view")

local M = {}

---@class instructd.Options
---@field dialect? string Default: the daemon's.
---@field program? string What to start if no daemon listens. Default: `instructd`.
---@field diagnostics? boolean Default: true.
---@field lsp? boolean|"everywhere" Default: the value of `diagnostics`.

-- Skipping these loses nothing.
local HARMLESS = { duplicate = true, not_read = true, on_read = true, on_request = true }

---@type instructd.Session?, table?, string?
local session, answer, problem
---@type instructd.Options?
local chosen

---@param new_answer table?
---@param new_problem string?
local function update(new_answer, new_problem)
  answer, problem = new_answer, new_problem
  view.update(answer, problem)
  vim.cmd("redrawstatus!")
  vim.api.nvim_exec_autocmds("User", { pattern = "InstructdChanged", modeline = false })
end

---Editors are often started there, and the doctor would walk all of it.
---@param root string
---@return boolean
local function holds_home(root)
  return root == "/" or vim.startswith(vim.fn.resolve(vim.env.HOME or "/") .. "/", root .. "/")
end

---The latest answer of the daemon, if there is one.
---@return table?
function M.answer()
  return answer
end

---For the health check: the options of the last `setup`, and why there is no answer.
---@return instructd.Options?, string?
function M.state()
  return chosen, problem
end

---A part of a status line, such as `2 instructions, 1 lost`.
---@return string
function M.status()
  if problem or not answer then
    return problem and "instructd: error" or ""
  end
  local counts = { loaded = 0, error = 0 }
  for _, source in ipairs(answer.sources) do
    counts[source.state] = (counts[source.state] or 0) + 1
  end
  local lost = counts.error
  for _, entry in ipairs(answer.skipped) do
    lost = lost + (HARMLESS[entry.reason] and 0 or 1)
  end
  local text = ("%d instruction%s"):format(counts.loaded, counts.loaded == 1 and "" or "s")
  return lost > 0 and ("%s, %d lost"):format(text, lost) or text
end

---@param options? instructd.Options
function M.setup(options)
  options = vim.tbl_extend("keep", options or {}, { program = "instructd", diagnostics = true })
  chosen = vim.tbl_extend("keep", options, { lsp = options.diagnostics })
  lsp.stop()
  if session then
    session:close()
    diagnostics.set({})
    update(nil, nil)
  end

  local paths
  local function query()
    -- Help, a terminal and :Instructions itself keep the last file.
    if vim.bo.buftype == "" then
      local path = vim.api.nvim_buf_get_name(0):match("^/.*")
      paths = path and { path }
    end
    return { cwd = vim.fn.getcwd(), dialect = options.dialect, paths = paths }
  end
  local function diagnose()
    if session and options.diagnostics and not lsp.client() and answer and not holds_home(answer.root) then
      session:diagnose()
    end
  end

  session = Session.new(options.program, query(), {
    answer = function(new, is_edit)
      local is_new_worktree = not answer or answer.root ~= new.root
      update(new, new.error and new.error.message)
      if is_edit or is_new_worktree then
        diagnose()
      end
    end,
    findings = function(findings, message)
      diagnostics.set(findings)
      if message then
        vim.notify_once("instructd: the doctor failed: " .. message, vim.log.levels.WARN)
      end
    end,
    problem = function(message)
      if message ~= problem then
        update(nil, message)
        vim.notify("instructd: " .. message, vim.log.levels.WARN)
      end
    end,
  })

  local group = vim.api.nvim_create_augroup("instructd", { clear = true })
  -- The session reports a program that is missing.
  if chosen.lsp and lsp.is_supported() and vim.fn.executable(options.program) == 1 then
    lsp.start(chosen, group)
  end
  local function on(events, callback)
    vim.api.nvim_create_autocmd(events, { group = group, callback = callback })
  end
  on({ "BufEnter", "BufFilePost", "DirChanged" }, function()
    session:follow(query())
  end)
  on("BufReadPost", function(event)
    diagnostics.on_read(event.buf)
  end)
  on("BufWritePost", function(event)
    if diagnostics.may_depend_on(event.match) then
      diagnose()
    end
  end)
  on("VimLeavePre", function()
    session:close()
  end)
  vim.api.nvim_create_user_command("Instructions", function()
    view.open()
    view.update(answer, problem)
    diagnose()
  end, { desc = "Show the instructions that apply here" })
end

return M
