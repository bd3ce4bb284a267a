-- The doctor's findings as diagnostics.

local M = {}

local namespace = vim.api.nvim_create_namespace("instructd")
local SEVERITY = { error = vim.diagnostic.severity.ERROR, warning = vim.diagnostic.severity.WARN }
local START = { line = 0, character = 0 }

---@type table<string, table[]>
local by_path = {}

---Findings count UTF-16 code units, and Neovim counts bytes.
---@param buffer integer
---@param position { line: integer, character: integer }
---@return integer
local function column(buffer, position)
  local line = vim.api.nvim_buf_get_lines(buffer, position.line, position.line + 1, false)[1]
  if not line then
    return position.character
  end
  -- `vim.str_byteindex` would do, but its arguments differ between releases.
  local units = 0
  for offset, lead in line:gmatch("()([^\128-\191])") do
    if units >= position.character then
      return offset - 1
    end
    units = units + (lead:byte() >= 0xF0 and 2 or 1)
  end
  return #line
end

---@param buffer integer
---@param findings table[]
local function show(buffer, findings)
  local diagnostics = vim.tbl_map(function(finding)
    local range = finding.range or { start = START, ["end"] = START }
    return {
      lnum = range.start.line,
      col = column(buffer, range.start),
      end_lnum = range["end"].line,
      end_col = column(buffer, range["end"]),
      severity = SEVERITY[finding.severity] or vim.diagnostic.severity.INFO,
      message = finding.message .. (finding.fix and "\n" .. finding.fix.message or ""),
      code = finding.code,
      source = "instructd",
    }
  end, findings)
  vim.diagnostic.set(namespace, buffer, diagnostics)
end

---Replaces all findings. Files that are not open get an unlisted buffer, as with a language server.
---@param findings table[]
function M.set(findings)
  by_path = {}
  for _, finding in ipairs(findings) do
    by_path[finding.path] = by_path[finding.path] or {}
    table.insert(by_path[finding.path], finding)
  end
  vim.diagnostic.reset(namespace)
  -- A link and its target share a buffer.
  local by_buffer = {}
  for path, found in pairs(by_path) do
    local buffer = vim.fn.bufadd(path)
    by_buffer[buffer] = vim.list_extend(by_buffer[buffer] or {}, found)
  end
  for buffer, found in pairs(by_buffer) do
    show(buffer, found)
  end
end

---Columns can be worked out only once the text is there.
---@param buffer integer
function M.on_read(buffer)
  local found = by_path[vim.api.nvim_buf_get_name(buffer)]
  if found then
    show(buffer, found)
  end
end

---Whether saving this file may change the findings, even where it changes no answer.
---@param path string
---@return boolean
function M.may_depend_on(path)
  local endings = { md = true, mdc = true, json = true, jsonc = true, toml = true }
  return by_path[path] ~= nil or endings[path:lower():match("%.(%w+)$")] or path:match("rules$") ~= nil
end

return M
