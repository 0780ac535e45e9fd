-- How much longer a newcomer must leave a free lease of this lifetime alone, so
-- that a holder whom Redis forgot can take it back or has given up. An abandoned
-- lease, one that lapsed with no word from its holder, also waits out a silence,
-- or an outage of the caller's own, which the holder may have shared.
local function holdback_left(lifetime, abandoned)
  local ends = state.disturbed_at + lifetime
  if state.origin == 'new' then ends = math.min(ends, state.disturbed_at + NEW_REDIS_HOLDBACK) end
  if abandoned then
    ends = math.max(ends, state.awake_since + lifetime, now - (caller.in_touch_for or now) + lifetime)
  end
  return math.max(0, ends - now)
end
