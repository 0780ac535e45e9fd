-- Job locks. These operations report facts and keep the lock exclusive; what a
-- call of "cronha run" does about the facts is decided in pkg/job.

local function extend_lock(run)
  redis.call('SET', lock_key, lock_value(run), 'PX', run.lifetime)
  redis.call('ZADD', running_key, now + run.lifetime, lock_key)
end

local function take_lock(job, run)
  extend_lock(run)
  if is_later(run, state) then state.token = run.token end
  job.running = run
  save_job(job, run)
end

-- Whether the caller would take a free lock without seeing the facts first.
local function is_wanted(job, facts)
  if request.revision then return request.revision == job.revision end
  local last = job.last
  -- A copy of a request may arrive after the run that it began has ended.
  local replayed = last and last.nonce == request.run.nonce
  local recent = last and request.lookback and last.started >= now - request.lookback
  return not (request.look_only or facts.tick or recent or replayed)
end

function operations.claim()
  local run, job, value = request.run, load_job(lock_key), read_lock(lock_key)
  local held_by_record = job.running and value == lock_value(job.running)
  if job.running and job.running.nonce == run.nonce and (held_by_record or not value) then
    extend_lock(job.running)
    return { granted = job.running } -- again, after a lost reply
  end

  local facts = { now = now, foreign = value and not held_by_record }
  facts.holder_awaited = job.running and await_holder(job)
  facts.holder, facts.last, facts.revision = job.running, job.last, job.revision
  facts.tick = run.tick and decode(redis.call('GET', tick_key(lock_key, run.tick)))
  if facts.tick and facts.tick.state == 'running' and not (job.running and job.running.token == facts.tick.token) then
    facts.tick.state = 'lost' -- the job's record was evicted
  end
  facts.primary = redis.call('GET', primary_key) or nil
  if facts.primary == run.site then presume_new() end -- an operator may have set the key by hand
  facts.drained = drain_mark(run.site) > 0
  facts.eligible = not facts.drained and (request.anywhere or facts.primary == run.site)
  facts.holdback = holdback_left(math.max(run.lifetime, job.last and job.last.lifetime or 0))

  if facts.eligible and not value and not job.running and facts.holdback == 0 and is_wanted(job, facts) then
    run.state, run.started = 'running', now
    -- The clock keeps tokens growing when Redis has lost the last one.
    run.token = string.format('%.0f', math.max(now_micro, tonumber(state.token) + 1))
    take_lock(job, run)
    return { granted = run }
  end

  facts.recovering = state.origin == 'lost' and facts.holdback > 0
  facts.has_elector = tonumber(redis.call('ZSCORE', sites_key, run.site) or 0) > now
  if job.running then
    facts.holder_expires = lock_expiry(lock_key)
    if request.ping then publish('ping:' .. lock_key) end
  end
  return facts
end

function operations.renew()
  local run, value = request.run, read_lock(lock_key)
  -- The slow path below also keeps the records of a very long run from expiring.
  if value == lock_value(run) and redis.call('PTTL', job_key(lock_key)) > JOB_RETENTION - DAY then
    extend_lock(run)
    return { held = true }
  end

  local job = load_job(lock_key)
  local rival = job.running and job.running.token ~= run.token and job.running
  -- An older run's lock is one that a stale snapshot brought back, or that it retook.
  local superseded = rival and value == lock_value(rival) and is_later(run, rival)
  local taken = value and value ~= lock_value(run) and not superseded
  local deleted = not value and request.strict and holdback_left(run.lifetime) == 0
  if taken or deleted or has_reported(lock_key, run) then return { held = false } end
  if rival then record_loss(job) end
  take_lock(job, run)
  return { held = true }
end

function operations.finish()
  local run = request.run
  if read_lock(lock_key) == lock_value(run) then redis.call('DEL', lock_key) end
  if not has_reported(lock_key, run) then record_end(load_job(lock_key), run) end
end

-- While Redis recovers, a job that it has forgotten may yet come back.
function operations.busy()
  for _, lock in ipairs(redis.call('ZRANGE', running_key, 0, -1)) do
    local job = load_job(lock)
    if job.running and job.running.site == request.site and await_holder(job) then return true end
  end
  return holdback_left(request.lease) > 0
end
