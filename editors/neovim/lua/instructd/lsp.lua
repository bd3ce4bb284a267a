-- Starts the language server, with the current folder as its workspace.

local diagnostics = require("instructd.diagnostics")

local M = {}

---@type integer?, string?
local client_id, folder

---Older releases cannot start a server without a buffer.
---@return boolean
function M.is_supported()
  return vim.fn.has("nvim-0.11") == 1
end

---@return table?
function M.client()
  return client_id and vim.lsp.get_client_by_id(client_id)
end

function M.stop()
  local client = M.client()
  client_id = nil
  if client then
    client:stop()
  end
end

local function follow_folder()
  local client, old = M.client(), folder
  folder = vim.fn.getcwd()
  if client and folder ~= old then
    local function list(path)
      return { { uri = vim.uri_from_fname(path), name = path } }
    end
    local event = { added = list(folder), removed = list(old) }
    client:notify("workspace/didChangeWorkspaceFolders", { event = event })
  end
end

---@param group integer
---@return fun(client: table, buffer: integer)
local function lenses(group)
  return function(client, buffer)
    if vim.lsp.codelens.enable then
      return vim.lsp.codelens.enable(true, { bufnr = buffer })
    end
    local function refresh()
      if vim.lsp.buf_is_attached(buffer, client.id) then
        -- Neovim 0.11 has no `enable`.
        ---@diagnostic disable-next-line: deprecated
        vim.lsp.codelens.refresh({ bufnr = buffer })
      end
    end
    local events = { "BufEnter", "InsertLeave", "TextChanged" }
    vim.api.nvim_create_autocmd(events, { group = group, buffer = buffer, callback = refresh })
    refresh()
  end
end

---@param options instructd.Options
---@param group integer The group of the autocommands.
function M.start(options, group)
  folder = vim.fn.getcwd()
  local show_lenses = lenses(group)
  local function may_be_instructions(buffer)
    return diagnostics.may_depend_on(vim.api.nvim_buf_get_name(buffer))
  end
  client_id = vim.lsp.start({
    name = "instructd",
    cmd = { options.program, "lsp" },
    handlers = not options.diagnostics and { ["textDocument/publishDiagnostics"] = function() end } or nil,
    root_dir = folder,
    on_attach = function(client, buffer)
      if may_be_instructions(buffer) then
        show_lenses(client, buffer)
      end
    end,
  }, {
    attach = false,
    reuse_client = function()
      return false
    end,
  })

  local function attach(buffer)
    local is_file = vim.bo[buffer].buftype == "" and vim.startswith(vim.api.nvim_buf_get_name(buffer), "/")
    -- A server changes keys such as `K` in its buffers, so source files are left alone unless asked for.
    local client = M.client()
    if client and is_file and (options.lsp == "everywhere" or may_be_instructions(buffer)) then
      vim.lsp.buf_attach_client(buffer, client.id)
    end
  end
  vim.iter(vim.api.nvim_list_bufs()):filter(vim.api.nvim_buf_is_loaded):each(attach)
  vim.api.nvim_create_autocmd({ "BufReadPost", "BufNewFile", "BufFilePost" }, {
    group = group,
    callback = function(event)
      attach(event.buf)
    end,
  })
  vim.api.nvim_create_autocmd("DirChanged", { group = group, callback = follow_folder })
end

return M
