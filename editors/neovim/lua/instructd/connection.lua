-- JSON-RPC on a pipe, one text a line. Every callback runs on the main loop.

---@class instructd.Connection
---@field private pipe uv.uv_pipe_t
---@field private last_id integer
---@field package waiting table<integer, fun(result: any, problem: string?)>
local Connection = {}
Connection.__index = Connection

---@param pipe uv.uv_pipe_t
---@param on_changed fun(push: { subscription: integer, result: table })
---@param on_lost fun() Requests that still wait get no reply.
---@return instructd.Connection
function Connection.new(pipe, on_changed, on_lost)
  local self = setmetatable({ pipe = pipe, last_id = 0, waiting = {} }, Connection)

  local receive = vim.schedule_wrap(function(line)
    if pipe:is_closing() then
      return
    elseif not line then
      self:close()
      return on_lost()
    end
    local message = vim.json.decode(line)
    local done = self.waiting[message.id]
    if done then
      self.waiting[message.id] = nil
      done(message.result, message.error and message.error.message)
    elseif message.id == vim.NIL then
      -- The daemon could not read a request, and so cannot say which.
      local waiting = self.waiting
      self.waiting = {}
      for _, fail in pairs(waiting) do
        fail(nil, message.error.message)
      end
    elseif message.method == "changed" then
      on_changed(message.params)
    end
  end)

  local parts = {}
  pipe:read_start(function(_, chunk)
    if not chunk then
      return receive(nil)
    end
    for part, newline in chunk:gmatch("([^\n]*)(\n?)") do
      table.insert(parts, part)
      if newline ~= "" then
        receive(table.concat(parts))
        parts = {}
      end
    end
  end)
  return self
end

---@param method string
---@param params table
---@param done? fun(result: any, problem: string?)
function Connection:request(method, params, done)
  self.last_id = self.last_id + 1
  self.waiting[self.last_id] = done
  local request = { jsonrpc = "2.0", id = self.last_id, method = method, params = params }
  self.pipe:write(vim.json.encode(request) .. "\n")
end

function Connection:close()
  if not self.pipe:is_closing() then
    self.pipe:close()
  end
end

return Connection
