-- What is remembered of jobs and their runs.
local TICK_RETENTION = 30 * DAY
local JOB_RETENTION = 100 * DAY
local HISTORY_LENGTH = 100
local UNLOGGED_LIMIT = 1000
local SWEEP_BATCH = 100

-- Tokens travel as text, since cjson rounds numbers to 14 digits.
local function is_later(run, other) return tonumber(run.token) > tonumber(other.token) end

local function lock_value(run) return run.token .. ' ' .. run.site end

-- A key of another type is held too: its error reply stands in for the value.
local function read_lock(lock) return redis.pcall('GET', lock) end

local function load_job(lock)
  return decode(redis.call('GET', job_key(lock)))
    or { lock = lock, revision = 0, success = 0, failure = 0, lost = 0 }
end

local function save_job(job, run)
  job.revision = job.revision + 1
  redis.call('SET', job_key(job.lock), cjson.encode(job), 'PX', JOB_RETENTION)
  if redis.call('ZADD', jobs_key, now_micro, job.lock) == 1 then
    redis.call('ZREMRANGEBYSCORE', jobs_key, '-inf', now_micro - JOB_RETENTION * 1000)
    redis.call('ZREMRANGEBYSCORE', running_key, '-inf', now - JOB_RETENTION)
  end
  if run.tick then
    local key = tick_key(job.lock, run.tick)
    local known = decode(redis.call('GET', key))
    if run.state == 'success' then
      redis.call('SET', key, cjson.encode({ state = run.state, site = run.site, token = run.token }), 'PX', TICK_RETENTION)
    elseif not known or (known.state ~= 'success' and not is_later(known, run)) then
      redis.call('SET', key, cjson.encode(run), 'PX', TICK_RETENTION)
    end
  end
  publish('wake:' .. job.lock)
end

local function has_reported(lock, run)
  local entry = decode(redis.call('ZRANGEBYSCORE', history_key(lock), run.token, run.token)[1])
  return entry and entry.state ~= 'lost'
end

local function record_end(job, run)
  local history = history_key(job.lock)
  -- A run that was taken for lost may still report.
  redis.call('ZREMRANGEBYSCORE', history, run.token, run.token)
  redis.call('ZADD', history, run.token, cjson.encode(run))
  redis.call('ZREMRANGEBYRANK', history, 0, -HISTORY_LENGTH - 1)
  redis.call('PEXPIRE', history, JOB_RETENTION)
  job[run.state] = job[run.state] + 1
  if run.state == 'success' then job.succeeded = math.max(job.succeeded or 0, run.ended) end
  if not job.last or not is_later(job.last, run) then job.last = run end
  if job.running and job.running.token == run.token then
    job.running = nil
    redis.call('ZREM', running_key, job.lock)
  end
  save_job(job, run)
end

local function lock_expiry(lock) return tonumber(redis.call('ZSCORE', running_key, lock) or 0) end

local function record_loss(job)
  local run = job.running
  run.state, run.ended = 'lost', math.max(run.started, lock_expiry(job.lock) - run.lifetime)
  record_end(job, run)
  if redis.call('HLEN', lost_key) < UNLOGGED_LIMIT then
    redis.call('HSET', lost_key, run.token, cjson.encode({ lock = job.lock, last = run }))
    redis.call('PEXPIRE', lost_key, TICK_RETENTION)
  end
end

-- Gives a silent run up for lost, or else returns how much longer it is awaited.
local function await_holder(job)
  local left = math.max(lock_expiry(job.lock) - now, holdback_left(job.running.lifetime, true))
  if left > 0 or read_lock(job.lock) == lock_value(job.running) then return math.max(left, 1) end
  record_loss(job)
end

-- Returns the lost runs that no primary has logged yet.
local function sweep_lost(logged)
  for _, token in ipairs(logged or {}) do redis.call('HDEL', lost_key, token) end
  for _, lock in ipairs(redis.call('ZRANGEBYSCORE', running_key, '-inf', now, 'LIMIT', 0, SWEEP_BATCH)) do
    local job = load_job(lock)
    if job.running then await_holder(job) else redis.call('ZREM', running_key, lock) end
  end
  local lost = redis.call('HVALS', lost_key)
  for i, text in ipairs(lost) do lost[i] = cjson.decode(text) end
  return lost[1] and lost
end
