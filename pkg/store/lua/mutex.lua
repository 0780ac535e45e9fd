-- The value is "TIME NONCE" of the last winner, who may ask again after a lost reply.
local key = mutex_key(request.name)
local won_at, winner = string.match(redis.call('GET', key) or '', '^(%d+) (.*)$')
if winner == request.nonce then return 'true' end
-- The window is counted back from when the caller started, however long it then waited.
if won_at and request.delay > 0 and now - request.age < tonumber(won_at) + request.delay then return 'false' end
redis.call('SET', key, string.format('%.0f', now) .. ' ' .. request.nonce, 'PX', request.retention)
return 'true'
