-- Read-only views. Records are passed on as the JSON that they are stored in.
local function list(texts) return '[' .. table.concat(texts, ',') .. ']' end

local function describe_site(id)
  local electors = {}
  for _, text in ipairs(redis.call('HVALS', site_key(id))) do
    local elector = cjson.decode(text)
    if elector.expires > now and not elector.leaving then electors[#electors + 1] = text end
  end
  return '{"id":' .. cjson.encode(id) .. ',"drained":' .. tostring(drain_mark(id) > 0) .. ',"electors":' .. list(electors) .. '}'
end

function operations.overview()
  local state, primary = load_state(), redis.call('GET', primary_key) or nil
  local ids, sites, lapsed = {}, {}, {}
  if primary then ids[primary] = true end
  for _, id in ipairs(redis.call('ZRANGEBYSCORE', sites_key, now + 1, '+inf')) do ids[id] = true end
  local marks = redis.call('HGETALL', drains_key)
  for i = 1, #marks, 2 do
    if tonumber(marks[i + 1]) > 0 then ids[marks[i]] = true end
  end
  for id in pairs(ids) do sites[#sites + 1] = describe_site(id) end
  for i, lock in ipairs(redis.call('ZRANGEBYSCORE', running_key, '-inf', now)) do lapsed[i] = cjson.encode(lock) end
  return '{"head":' .. cjson.encode({ now = now, primary = primary, state = state })
    .. ',"sites":' .. list(sites) .. ',"lapsed":' .. list(lapsed) .. '}'
end

local function job_records(locks, step)
  local keys, records = {}, {}
  for i = 1, #locks, step do keys[#keys + 1] = job_key(locks[i]) end
  if #keys > 0 then
    for _, record in ipairs(redis.call('MGET', unpack(keys))) do records[#records + 1] = record or nil end
  end
  return list(records)
end

-- A page at a time, so that a renewal never queues behind a large fleet. The
-- order is by last change: a job that changes meanwhile comes again, not never.
function operations.jobs()
  local page = redis.call('ZRANGEBYSCORE', jobs_key, request.from, '+inf', 'WITHSCORES', 'LIMIT', 0, request.limit)
  local next_from = #page == 2 * request.limit and page[#page] or ''
  return '{"next":"' .. next_from .. '","jobs":' .. job_records(page, 2) .. '}'
end

function operations.history()
  local expires = tonumber(redis.call('ZSCORE', running_key, lock_key) or 0)
  return '{"now":' .. cjson.encode(now) .. ',"lapsed":' .. tostring(expires <= now) .. ',"jobs":' .. job_records({ lock_key }, 1)
    .. ',"runs":' .. list(redis.call('ZREVRANGE', history_key(lock_key), 0, -1)) .. '}'
end

return operations[operation]()
