-- Appends ARGV[2], ARGV[3] and so on to a log. Returns 1, or 0 if `if_length` doesn't match.
--
-- `log` is a list: a header, "DROPPED BYTES", and then the entries. It is one key, so that the server
-- can expire or evict a log only whole. `by_expiry` is a sorted set of all logs' keys, and `weights` a
-- hash of the room that each takes, with their sum under "total".
local log, by_expiry, weights = KEYS[1], KEYS[2], KEYS[3]
local settings = cjson.decode(ARGV[1])
-- Lua can pass only some thousands of arguments to a call.
local BATCH = 1000

local dropped, bytes, kept = 0, 0, 0
local header = redis.call('LINDEX', log, 0)
if header then
  local dropped_text, bytes_text = string.match(header, '^(%d+) (%d+)$')
  dropped, bytes, kept = tonumber(dropped_text), tonumber(bytes_text), redis.call('LLEN', log) - 1
end
if settings.if_length ~= cjson.null and settings.if_length ~= dropped + kept then
  return 0
end

-- A server that is out of memory refuses a script's first write, and none after it.
if not header then
  redis.call('RPUSH', log, '0 0')
end
for first = 2, #ARGV, BATCH do
  redis.call('RPUSH', log, unpack(ARGV, first, math.min(first + BATCH - 1, #ARGV)))
end
for index = 2, #ARGV do
  bytes, kept = bytes + #ARGV[index] + 1, kept + 1
end

-- The last entry that is dropped stays in the list, and becomes the header.
local function is_too_large()
  return bytes > settings.max_bytes and kept > 1
end
local batch = 1
while is_too_large() do
  local count = 0
  for _, entry in ipairs(redis.call('LRANGE', log, 1, batch)) do
    if is_too_large() then
      bytes, kept, count = bytes - #entry - 1, kept - 1, count + 1
    end
  end
  redis.call('LTRIM', log, count, -1)
  dropped, batch = dropped + count, math.min(2 * batch, BATCH)
end
redis.call('LSET', log, 0, string.format('%d %d', dropped, bytes))

-- The server's clock is the one that all replicas share.
local time = redis.call('TIME')
local now_ms = time[1] * 1000 + math.floor(time[2] / 1000)
local expires_ms = now_ms + math.max(settings.ttl_ms, redis.call('PTTL', log))
redis.call('PEXPIREAT', log, string.format('%d', expires_ms))

local function forget(key)
  local weight = tonumber(redis.call('HGET', weights, key)) or 0
  redis.call('ZREM', by_expiry, key)
  redis.call('HDEL', weights, key)
  return redis.call('HINCRBY', weights, 'total', 0 - weight)
end

-- Delete some expired logs, and then as many others as it takes for this one to fit.
local weight = settings.log_overhead + kept * settings.entry_overhead + bytes
local others_weight, deleted = forget(log), 0
while true do
  local soonest = redis.call('ZRANGE', by_expiry, 0, 0, 'WITHSCORES')
  if #soonest == 0 then
    -- This corrects the sum if the server has evicted `by_expiry`.
    redis.call('DEL', weights)
    break
  end
  local fits = redis.call('ZCARD', by_expiry) < settings.max_logs and others_weight + weight <= settings.max_weight
  if fits and (tonumber(soonest[2]) > now_ms or deleted >= settings.sweep) then
    break
  end
  redis.call('UNLINK', soonest[1])
  others_weight, deleted = forget(soonest[1]), deleted + 1
end
redis.call('ZADD', by_expiry, expires_ms, log)
redis.call('HSET', weights, log, weight)
redis.call('HINCRBY', weights, 'total', weight)
return 1
