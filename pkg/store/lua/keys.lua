-- Opens every script: the key names, the request and Redis's clock.
-- Users' text comes last in a key, or after its own length, so no two keys collide.
local primary_key, lock_key = KEYS[1], KEYS[2]
local namespace, operation, request = ARGV[1], ARGV[2], cjson.decode(ARGV[3])

local state_key = namespace .. 'state'
local sites_key = namespace .. 'sites'
local drains_key = namespace .. 'drains'
local jobs_key = namespace .. 'jobs'
local running_key = namespace .. 'running'
local lost_key = namespace .. 'lost'
local function site_key(site) return namespace .. 'site:' .. site end
local function job_key(lock) return namespace .. 'job:' .. lock end
local function history_key(lock) return namespace .. 'history:' .. lock end
local function tick_key(lock, tick) return namespace .. 'tick:' .. #lock .. ':' .. lock .. ':' .. tick end
local function mutex_key(name) return namespace .. 'mutex:' .. name end

local FORMAT = 1
local DAY = 24 * 60 * 60 * 1000

-- All times are milliseconds on this clock; only tokens count microseconds.
local clock = redis.call('TIME')
local now_micro = clock[1] * 1000000 + clock[2]
local now = math.floor(now_micro / 1000)

local function decode(text) return text and cjson.decode(text) or nil end

local function load_state()
  local state = decode(redis.call('GET', state_key))
  if state and state.format ~= FORMAT then
    error('NEWFORMAT the data in Redis has format ' .. tostring(state.format) .. ', this cronha knows ' .. FORMAT)
  end
  return state
end

-- A site's last drain or undrain: its time, negative for an undrain.
local function drain_mark(site) return tonumber(redis.call('HGET', drains_key, site) or 0) end

local operations = {}
