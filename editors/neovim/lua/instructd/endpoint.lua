-- Finds the daemon's socket, and starts a daemon where none listens.

local uv = vim.uv or vim.loop

local M = {}

local IDLE_SECONDS = "600"
local START_MS = 5000
-- A daemon that we start may lose to one that is starting, or still stopping.
local START_TRIES = 3
local RIVAL_MS = 100

---@alias instructd.Opened fun(pipe: uv.uv_pipe_t?, problem: string?)

---@param variable string
---@return string?
local function folder(variable)
  return (os.getenv(variable) or ""):match("^/.*")
end

---`$INSTRUCTD_SOCKET`, else `instructd/instructd.sock` in the runtime folder, else in the state folder.
---@return string
function M.socket_path()
  local given = os.getenv("INSTRUCTD_SOCKET") or ""
  if given ~= "" then
    return folder("INSTRUCTD_SOCKET") or uv.cwd() .. "/" .. given
  end
  local base = folder("XDG_RUNTIME_DIR") or folder("XDG_STATE_HOME") or uv.os_homedir() .. "/.local/state"
  if uv.os_uname().sysname == "Darwin" then
    base = uv.os_homedir() .. "/Library/Application Support"
  end
  return base .. "/instructd/instructd.sock"
end

---Gives `done` neither a pipe nor a problem if nothing listens.
---@param path string
---@param done instructd.Opened
local function try_open(path, done)
  local stat = uv.fs_stat(path)
  if not stat then
    return done()
  elseif stat.uid ~= uv.getuid() then
    return done(nil, path .. " belongs to another user")
  end
  local pipe, problem = uv.new_pipe(false)
  if not pipe then
    return done(nil, problem)
  end
  pipe:connect(
    path,
    vim.schedule_wrap(function(code)
      if not code then
        return done(pipe)
      end
      pipe:close()
      local is_absent = code == "ENOENT" or code == "ECONNREFUSED" or code == "ECONNRESET"
      done(nil, not is_absent and path .. ": " .. code or nil)
    end)
  )
end

---@param path string
---@param program string
---@param on_exit fun()
---@return string? problem
local function spawn(path, program, on_exit)
  pcall(vim.fn.mkdir, vim.fn.fnamemodify(path, ":h"), "p", tonumber("700", 8))
  -- Opening would follow a link. A log is kept, since a rival's daemon may have won by now.
  local found = uv.fs_lstat(path .. ".log")
  if found and (found.type ~= "file" or found.uid ~= uv.getuid()) then
    local is_removed, cause = uv.fs_unlink(path .. ".log")
    if not is_removed then
      return cause
    end
    found = nil
  end
  local log, problem = uv.fs_open(path .. ".log", found and "a" or "ax", tonumber("600", 8))
  if not log and not found and problem and problem:match("^EEXIST") then
    return spawn(path, program, on_exit)
  end
  if not log then
    return problem
  end
  local args = { "serve", "--exit-when-idle", IDLE_SECONDS, "--socket", path }
  local options = { args = args, cwd = "/", detached = true, stdio = { nil, nil, log } }
  local daemon, pid_or_cause
  daemon, pid_or_cause = uv.spawn(program, options, function()
    assert(daemon):close()
    on_exit()
  end)
  uv.fs_close(log)
  if not daemon then
    return program .. ": " .. pid_or_cause
  end
  daemon:unref()
end

---@param path string
---@param logged_before integer The size of the log when our daemon began.
---@return string
local function why_not_started(path, logged_before)
  local log, said = io.open(path .. ".log"), ""
  if log then
    said = vim.trim((log:read("*a") or ""):sub(logged_before + 1))
    log:close()
  end
  return said ~= "" and said or "nothing listens on " .. path
end

---@param program string What to start if no daemon listens.
---@param done instructd.Opened
function M.open(program, done)
  local path, began = M.socket_path(), uv.now()
  local tries, spawned, is_running, logged_before = 0, -math.huge, false, 0

  local function step(pipe, problem)
    if pipe or problem then
      return done(pipe, problem)
    end
    local has_failed = not is_running and uv.now() - spawned > RIVAL_MS
    if uv.now() - began > START_MS or (has_failed and tries == START_TRIES) then
      problem = why_not_started(path, logged_before)
    elseif has_failed then
      tries, spawned, is_running = tries + 1, uv.now(), true
      logged_before = (uv.fs_lstat(path .. ".log") or { size = 0 }).size
      problem = spawn(path, program, function()
        is_running = false
      end)
    end
    if problem then
      return done(nil, "cannot start the daemon: " .. problem)
    end
    vim.defer_fn(function()
      try_open(path, step)
    end, 10)
  end
  try_open(path, step)
end

return M
