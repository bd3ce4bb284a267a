-- The buffer of :Instructions.

local M = {}

---@type integer?
local buffer
---The file that each line is about.
---@type table<integer, string>
local files = {}

---@param answer table?
---@param problem string?
---@return string[] lines
local function render(answer, problem)
  local lines = {}
  files = {}
  local function add(text, path)
    for _, line in ipairs(vim.split(text, "\r?\n")) do
      table.insert(lines, line)
      files[#lines] = path
    end
  end
  local function short(path)
    return vim.fn.fnamemodify(path, ":~:.")
  end

  if problem or not answer then
    add(problem or "Waiting for the daemon.")
    return lines
  end
  add(("# Instructions for %s in %s"):format(answer.dialect, vim.fn.fnamemodify(answer.root, ":~")))
  if #answer.skipped > 0 then
    add("\n## Skipped")
  end
  for _, entry in ipairs(answer.skipped) do
    add(("- %s: %s"):format(short(entry.path), entry.message), entry.path)
  end
  for _, source in ipairs(answer.sources) do
    local path = source.path ~= vim.NIL and source.path or nil
    add(("\n## %s (%s, %s)"):format(path and short(path) or source.id, source.scope, source.state), path)
    if source.content or source.error then
      add(source.content or source.error, path)
    end
  end
  return lines
end

---Does nothing unless the buffer is open.
---@param answer table?
---@param problem string?
function M.update(answer, problem)
  if buffer and vim.api.nvim_buf_is_loaded(buffer) then
    vim.bo[buffer].modifiable = true
    vim.api.nvim_buf_set_lines(buffer, 0, -1, false, render(answer, problem))
    vim.bo[buffer].modifiable = false
  end
end

local function edit_file_at_cursor()
  local path = files[vim.fn.line(".")]
  if path then
    local file = vim.fn.bufadd(path)
    vim.bo[file].buflisted = true
    vim.api.nvim_set_current_buf(file)
  end
end

function M.open()
  if buffer and vim.fn.win_gotoid(vim.fn.bufwinid(buffer)) == 1 then
    return
  elseif not (buffer and vim.api.nvim_buf_is_loaded(buffer)) then
    buffer = vim.api.nvim_create_buf(false, true)
    vim.api.nvim_buf_set_name(buffer, "instructd://instructions")
    vim.bo[buffer].bufhidden = "wipe"
    -- The text comes from the repository.
    vim.bo[buffer].modeline = false
    vim.bo[buffer].filetype = "markdown"
    vim.keymap.set("n", "<CR>", edit_file_at_cursor, { buffer = buffer, desc = "Edit this file" })
    vim.keymap.set("n", "q", "<Cmd>close<CR>", { buffer = buffer })
  end
  vim.cmd("sbuffer " .. buffer)
end

return M
