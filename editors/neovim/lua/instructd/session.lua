-- One subscription that follows the editor, and outlasts the daemon.

local Connection = require("instructd.connection")
local endpoint = require("instructd.endpoint")

-- The pause before a new connection. It doubles with each failure.
local FIRST_PAUSE_MS = 200
local LONGEST_PAUSE_MS = 5000

---@class instructd.Listener
---@field answer fun(answer: table, is_edit: boolean) A different answer. Without an edit, the query changed.
---@field findings fun(findings: table[], problem: string?)
---@field problem fun(message: string)

---@class instructd.Session
---@field private program string
---@field private listener instructd.Listener
---@field private pause integer
---@field private query table
---@field private env table<string, string|vim.NIL>
---@field private connection instructd.Connection?
---@field private subscription integer?
---@field private is_subscribing boolean?
---@field private revision string? Of the last answer, which was to `answered`.
---@field private answered table?
---@field private doctor "running"|"outdated"|nil
---@field private is_closed boolean?
local Session = {}
Session.__index = Session

---@param program string
---@param query table
---@param listener instructd.Listener
---@return instructd.Session
function Session.new(program, query, listener)
  local self = { program = program, query = query, listener = listener, pause = FIRST_PAUSE_MS }
  setmetatable(self, Session):connect()
  return self
end

---@param query table
function Session:follow(query)
  if not vim.deep_equal(query, self.query) then
    self.query = query
    self:subscribe()
  end
end

---Asks for the doctor's findings. It walks the worktree, so only one call runs at a time.
function Session:diagnose()
  if self.doctor then
    self.doctor = "outdated"
  elseif self.connection then
    self.doctor = "running"
    self.connection:request("doctor", { cwd = self.query.cwd, env = self.env }, function(result, problem)
      local is_outdated = self.doctor == "outdated"
      self.doctor = nil
      self.listener.findings(result and result.findings or {}, problem)
      if is_outdated then
        self:diagnose()
      end
    end)
  end
end

function Session:close()
  self.is_closed = true
  if self.connection then
    self.connection:close()
  end
end

---@private
function Session:connect()
  endpoint.open(self.program, function(pipe, problem)
    if not pipe then
      return self:reconnect(problem)
    elseif self.is_closed then
      return pipe:close()
    end
    local connection = Connection.new(pipe, function(push)
      self:receive(push)
    end, function()
      self:reconnect()
    end)
    connection:request("server.info", vim.empty_dict(), function(info, refusal)
      if refusal or self.is_closed then
        connection:close()
        return self:reconnect(refusal)
      end
      self.connection, self.env = connection, {}
      for _, name in ipairs(info.env) do
        self.env[name] = os.getenv(name) or vim.NIL
      end
      self:subscribe()
    end)
  end)
end

---@private
---@param problem string?
function Session:reconnect(problem)
  if self.is_closed then
    return
  elseif self.connection then
    self.connection:close()
  end
  self.connection, self.subscription, self.is_subscribing, self.doctor = nil, nil, nil, nil
  if problem then
    self.revision, self.answered = nil, nil
    self.listener.problem(problem)
  end
  vim.defer_fn(function()
    return self.is_closed or self:connect()
  end, self.pause)
  self.pause = math.min(self.pause * 2, LONGEST_PAUSE_MS)
end

---@private
function Session:subscribe()
  if not self.connection or self.is_subscribing then
    return
  elseif self.subscription then
    self.connection:request("unsubscribe", { subscription = self.subscription })
  end
  local query = self.query
  self.subscription, self.is_subscribing = nil, true
  local params = vim.tbl_extend("force", query, { env = self.env })
  self.connection:request("subscribe", params, function(id, problem)
    self.subscription, self.is_subscribing = id, false
    if query ~= self.query then
      self:subscribe()
    elseif problem then
      self:reconnect(problem)
    end
  end)
end

---@private
---@param push { subscription: integer, result: table }
function Session:receive(push)
  if push.subscription ~= self.subscription then
    return
  end
  local answer, lacks_variables = push.result, false
  for _, name in ipairs(answer.env_read) do
    if self.env[name] == nil and os.getenv(name) then
      self.env[name], lacks_variables = os.getenv(name), true
    end
  end
  if lacks_variables then
    return self:subscribe()
  end
  local is_new, is_edit = answer.revision ~= self.revision, self.answered == self.query
  self.pause, self.revision, self.answered = FIRST_PAUSE_MS, answer.revision, self.query
  if is_new then
    self.listener.answer(answer, is_edit)
  end
end

return Session
