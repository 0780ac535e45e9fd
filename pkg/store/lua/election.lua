-- The primary lease. A term is one site's unbroken time as primary. It is
-- confirmed once no other site's flag can be up, and only then may its own go up.
local HEIR_HEAD_START = 200
local UNDRAIN_RETENTION = 30 * DAY

local function begin_term(site)
  if not state.term or state.term.site ~= site then state.changes = state.changes + 1 end
  state.term = { site = site, since = now, lease = 0, expires = 0, confirmed = false }
  state.vacant_since = nil
  if state.heir and state.heir.site == site then state.heir = nil end
  publish('wake')
end

local function extend_term(lease)
  local term = state.term
  term.lease, term.expires = lease, math.max(term.expires, now + lease)
  redis.call('SET', primary_key, term.site, 'PX', term.expires - now)
end

-- Another program may have written the key.
local function current_primary()
  local site, term = redis.call('GET', primary_key), state.term
  if site and (not term or term.site ~= site or term.ended) then begin_term(site) end
  return site or nil
end

local function live_electors(site)
  local electors = {}
  for _, text in ipairs(redis.call('HVALS', site_key(site))) do
    local elector = cjson.decode(text)
    if elector.expires > now then
      electors[elector.nonce] = elector
    else
      redis.call('HDEL', site_key(site), elector.nonce)
    end
  end
  return electors
end

local function summarize(electors)
  local site = { live_until = 0, kept_until = 0 }
  for _, elector in pairs(electors) do
    site.kept_until = math.max(site.kept_until, elector.expires)
    if not elector.leaving then
      site.live_until = math.max(site.live_until, elector.expires)
      site.priority = math.max(site.priority or elector.priority, elector.priority)
      site.fit = site.fit or elector.health ~= 'down'
      site.flag_up = site.flag_up or elector.flag_up
    end
  end
  return site
end

local function register(me, site)
  redis.call('HSET', site_key(request.site), me.nonce, cjson.encode(me))
  redis.call('PEXPIRE', site_key(request.site), site.kept_until - now)
  if redis.call('ZADD', sites_key, site.live_until, request.site) == 1 then
    redis.call('ZREMRANGEBYSCORE', sites_key, '-inf', now)
  end
end

-- Electors carry their site's drain mark, and put it back if Redis has lost it.
local function restore_drain()
  local mark, carried = drain_mark(request.site), request.drain or 0
  if math.abs(carried) <= math.abs(mark) or (carried < 0 and mark == 0) then return mark end
  redis.call('HSET', drains_key, request.site, carried)
  return carried
end

-- The heir is the steady standby of highest priority.
local function nominate(me, willing)
  local heir = state.heir
  if heir and (heir.expires <= now or heir.nonce == me.nonce) then state.heir = nil end
  if willing and not (state.heir and state.heir.priority >= me.priority) then
    state.heir = {
      site = request.site, nonce = me.nonce, priority = me.priority,
      lease = request.lease, expires = now + caller.back_within,
    }
    local is_news = not (heir and heir.nonce == me.nonce)
    if is_news and state.term and me.priority > (state.term.priority or me.priority) then publish('wake') end
  end
end

-- How long a newcomer must still leave the vacant lease alone.
local function vacancy_left(me)
  local term, left = state.term, 0
  if not (term and term.ended and term.confirmed) then
    local abandoned = term and not term.ended
    left = holdback_left(math.max(request.lease, term and term.lease or 0), abandoned)
    -- The key may have been deleted or evicted under a flag that is still up.
    if abandoned then left = math.max(left, term.expires - now) end
  end
  if left == 0 and state.heir and state.heir.priority > me.priority then
    state.vacant_since = state.vacant_since or now
    left = math.max(0, state.vacant_since + HEIR_HEAD_START - now)
  end
  return left
end

-- Returns the primary after a willing elector has tried for the lease, and how long it must wait.
local function compete(me, primary)
  local term, carried = state.term, request.term
  if carried and (not term or (carried.since > term.since and not term.confirmed)) then
    state.term = { site = request.site, since = carried.since, promoted = carried.promoted, expires = 0, confirmed = false }
    extend_term(request.lease)
    return request.site
  end
  if primary then return primary end
  if term and term.site == request.site and not term.ended then return request.site end
  if me.health ~= 'passing' then return nil end
  local left = vacancy_left(me)
  if left > 0 then return nil, left end
  begin_term(request.site)
  state.term.confirmed = true
  return request.site
end

local function challenger(site)
  local heir, term = state.heir, state.term
  local outranks = heir and heir.site ~= term.site and site.priority and heir.priority > site.priority
  return outranks and term.confirmed and not term.promoted and heir or nil
end

-- The lease moves only after every elector of the site has lowered its flag.
local function hand_over(heir)
  if heir then
    begin_term(heir.site)
    state.term.confirmed = true
    extend_term(heir.lease)
    return heir.site
  end
  redis.call('DEL', primary_key)
  state.term.ended = true
  publish('wake')
end

function operations.bid()
  local me, electors = request.elector, live_electors(request.site)
  local earlier = electors[me.nonce]
  if earlier and earlier.sequence > me.sequence then return end -- overtaken on the way
  if not caller.seen then presume_new() end
  me.expires, electors[me.nonce] = now + request.lease, me

  local reply = { drain = restore_drain(), primary = current_primary() }
  local willing = reply.drain <= 0 and not me.leaving and me.health ~= 'down'
  local site = summarize(electors)
  if willing then reply.primary, reply.wait = compete(me, reply.primary) end
  nominate(me, willing and request.steady and reply.primary ~= request.site)

  if reply.primary == request.site then
    local term, heir = state.term, challenger(site)
    if willing and not heir then
      -- An elector whose own lease still runs proves that nobody else's does.
      reply.wait = request.holding and 0 or holdback_left(math.max(request.lease, term.lease))
      term.confirmed = term.confirmed or reply.wait == 0
      term.priority = site.priority
      extend_term(request.lease)
      reply.leading, me.flag_up = term.confirmed, me.flag_up or term.confirmed
      reply.lost = term.confirmed and sweep_lost(request.logged) or nil
    elseif (heir or reply.drain > 0 or not site.fit) and not site.flag_up then
      reply.primary = hand_over(heir)
    elseif me.leaving then
      publish('wake') -- it may have shared its flag file with the elector that stays
    end
  end

  if reply.primary == request.site then
    reply.term = state.term
  elseif reply.primary then
    reply.wait = redis.call('PTTL', primary_key) + 1
  end
  register(me, site)
  return reply
end

function operations.promote()
  local site = summarize(live_electors(request.site))
  local has_elector = site.live_until > now
  if request.needs_elector and not has_elector then return { refused = 'no elector' } end
  if has_elector and not site.fit then return { refused = 'unhealthy' } end
  if drain_mark(request.site) > 0 then return { refused = 'drained' } end
  presume_new()
  if current_primary() ~= request.site then begin_term(request.site) end
  state.term.promoted, state.term.confirmed = true, true
  extend_term(request.lease)
  return { has_elector = has_elector }
end

local function another_site_can_lead()
  for _, other in ipairs(redis.call('ZRANGEBYSCORE', sites_key, now + 1, '+inf')) do
    if other ~= request.site and drain_mark(other) <= 0 and summarize(live_electors(other)).fit then return true end
  end
  return false
end

local function forget_old_undrains()
  local marks = redis.call('HGETALL', drains_key)
  for i = 1, #marks, 2 do
    local mark = tonumber(marks[i + 1])
    if mark < 0 and now + mark > UNDRAIN_RETENTION then redis.call('HDEL', drains_key, marks[i]) end
  end
end

function operations.drain()
  local mark = drain_mark(request.site)
  local has_elector = summarize(live_electors(request.site)).live_until > now
  if request.drained ~= (mark > 0) then
    local in_play = has_elector or current_primary() == request.site
    if request.drained and in_play and not request.force and not another_site_can_lead() then
      return { refused = 'last site' }
    end
    local stamp = math.max(now, math.abs(mark) + 1)
    redis.call('HSET', drains_key, request.site, request.drained and stamp or -stamp)
    forget_old_undrains()
    if state.heir and state.heir.site == request.site then state.heir = nil end
    publish('wake')
  end
  return { has_elector = has_elector }
end
