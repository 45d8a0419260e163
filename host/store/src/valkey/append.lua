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

-- While a cluster moves the slot, a script fails halfway if it touches a key that isn't on this node.
-- So neither `by_expiry` nor `weights` is emptied here, which would delete it.
local function drop_weight(key)
  local weight = tonumber(redis.call('HGET', weights, key)) or 0
  local total = redis.call('HINCRBY', weights, 'total', 0 - weight)
  redis.call('HDEL', weights, key)
  return total
end

-- False if the slot is moving and the log isn't here. An append after the move deletes it.
-- The log is not among `KEYS`, which a cluster allows because it is in their slot.
local function delete(key)
  local reply = redis.pcall('UNLINK', key)
  if type(reply) == 'table' and not string.find(reply.err, 'non local key', 1, true) then
    error(reply)
  end
  return type(reply) == 'number'
end

-- Delete some expired logs, and then as many others as it takes for this one to fit.
local weight = settings.log_overhead + kept * settings.entry_overhead + bytes
local others_weight, deleted = drop_weight(log), 0
redis.call('ZADD', by_expiry, expires_ms, log)
while true do
  local soonest = redis.call('ZRANGE', by_expiry, 0, 0, 'WITHSCORES')
  if soonest[1] == log then
    soonest = redis.call('ZRANGE', by_expiry, 1, 1, 'WITHSCORES')
  end
  if #soonest == 0 then
    -- This corrects the sum if the server has evicted `by_expiry`.
    for _, key in ipairs(redis.call('HKEYS', weights)) do
      if key ~= 'total' then
        redis.call('HDEL', weights, key)
      end
    end
    redis.call('HSET', weights, 'total', 0)
    break
  end
  local fits = redis.call('ZCARD', by_expiry) <= settings.max_logs and others_weight + weight <= settings.max_weight
  if fits and (tonumber(soonest[2]) > now_ms or deleted >= settings.sweep) then
    break
  end
  if not delete(soonest[1]) then
    break
  end
  redis.call('ZREM', by_expiry, soonest[1])
  others_weight, deleted = drop_weight(soonest[1]), deleted + 1
end
redis.call('HSET', weights, log, weight)
redis.call('HINCRBY', weights, 'total', weight)
return 1
