-- The fleet's shared state, and the signs that Redis may have forgotten a lease
-- that somebody still counts on.
local caller = cjson.decode(ARGV[4])
local state = load_state()

local NEW_REDIS_HOLDBACK = 500

-- Waiters also poll, so an ACL may deny this.
local function publish(channel) redis.pcall('PUBLISH', namespace .. channel, '') end

local function save_state() redis.call('SET', state_key, cjson.encode(state)) end

local function may_have_forgotten()
  local failed_over = caller.master and caller.master ~= state.master
  local rewound = state.seen > now or (caller.seen or 0) > state.seen
  -- Redis drops its scripts when it restarts. While a new Redis has granted
  -- nothing, a missing script only means that several callers came at once.
  local restarted = caller.cold and now > state.created + NEW_REDIS_HOLDBACK
  return failed_over or rewound or restarted
end

if not state then
  -- Whether this Redis is 'new' or has 'lost' its data is for callers to tell.
  state = {
    format = FORMAT, created = now, origin = 'unknown', token = '0', changes = 0,
    disturbed_at = now, awake_since = now, due = now,
  }
  publish('wake') -- a flush breaks no connection, so holders would not notice in time
elseif may_have_forgotten() then
  state.origin, state.disturbed_at, state.awake_since, state.due, state.heir = 'lost', now, now, now, nil
  if state.term then state.term.confirmed, state.term.expires = false, 0 end
elseif now > state.due then
  -- Nobody has called for a while, so Redis may have been frozen or cut off.
  state.awake_since = now
end
if caller.seen and caller.seen < state.created then state.origin = 'lost' end
state.master = caller.master or state.master
state.seen = now
state.due = math.max(state.due, now + caller.back_within)
-- The sign of a restart is gone after this call, even if the call then fails.
if caller.cold then save_state() end

-- An elector or operator who has never seen this Redis takes it to be new.
local function presume_new()
  if state.origin == 'unknown' then state.origin = 'new' end
end
