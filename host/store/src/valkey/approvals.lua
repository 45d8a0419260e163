-- The operations on approval requests that take several commands. ARGV[1] names one, and ARGV[2] has its
-- settings as JSON. The calls follow as they are, since they can be large.
--
-- Three hashes hold the parts of each request by id, and a fourth leads from a key to an id. Each stage is a
-- sorted set of ids by time, and `swaps` is one by the number of a request's last swap.
local states, summaries, calls, holders, swaps, notes = KEYS[1], KEYS[2], KEYS[3], KEYS[4], KEYS[5], KEYS[6]
local stages = {Pending = KEYS[7], Decided = KEYS[8], Ended = KEYS[9]}
-- Format 1 had a hash of whole requests, a sorted set of all ids, and a set of the pending ones.
local old_requests, old_by_time, old_pending = KEYS[10], KEYS[11], KEYS[12]
local given = cjson.decode(ARGV[2])
local operations = {}

local function add(record, summary, call)
  -- A server that is out of memory refuses only a script's first write, so the largest comes first.
  redis.call('HSET', calls, record.id, call)
  redis.call('HSET', summaries, record.id, summary)
  redis.call('HSET', states, record.id, record.state)
  redis.call('ZADD', stages[record.stage], record.time_ms, record.id)
  for _, key in ipairs(record.keys) do
    redis.call('HSET', holders, key, record.id)
  end
end

local function last_swap()
  return tonumber(redis.call('ZRANGE', swaps, -1, -1, 'WITHSCORES')[2]) or 0
end

function operations.insert()
  local key = given.record.keys[1]
  local holder = key and redis.call('HGET', holders, key)
  if holder and holder ~= given.replaces then
    return 'overtaken'
  elseif redis.call('ZCARD', stages.Pending) >= given.max_pending then
    return 'full'
  end
  add(given.record, ARGV[3], ARGV[4])
  return 'yes'
end

function operations.swap()
  for _, change in ipairs(given) do
    if redis.call('HGET', states, change[1].id) ~= change[1].state then
      return 0
    end
  end
  for _, change in ipairs(given) do
    local old, new = change[1], change[2]
    redis.call('HSET', states, new.id, new.state)
    redis.call('ZREM', stages[old.stage], old.id)
    redis.call('ZADD', stages[new.stage], new.time_ms, new.id)
    redis.call('ZADD', swaps, string.format('%d', last_swap() + 1), new.id)
    for _, key in ipairs(old.keys) do
      if redis.call('HGET', holders, key) == old.id then
        redis.call('HDEL', holders, key)
      end
    end
    for _, key in ipairs(new.keys) do
      redis.call('HSETNX', holders, key, new.id)
    end
  end
  return 1
end

function operations.list()
  local found = {}
  local ids = redis.call('ZREVRANGEBYSCORE', stages[given.stage], given.until_ms, '-inf', 'LIMIT', 0, given.limit)
  for _, id in ipairs(ids) do
    table.insert(found, {redis.call('HGET', states, id), redis.call('HGET', summaries, id)})
  end
  return found
end

function operations.delete_ended()
  local ids = redis.call('ZRANGEBYSCORE', stages.Ended, '-inf', given.until_ms, 'LIMIT', 0, given.limit)
  for _, id in ipairs(ids) do
    for _, hash in ipairs({calls, summaries, states}) do
      redis.call('HDEL', hash, id)
    end
    redis.call('ZREM', stages.Ended, id)
    redis.call('ZREM', swaps, id)
  end
  return #ids
end

function operations.changes()
  return {last_swap(), redis.call('ZRANGEBYSCORE', swaps, '(' .. given.since, '+inf')}
end

-- A note starts with its end, and a space.
function operations.notes()
  local all, found = redis.call('HGETALL', notes), {}
  for at = 1, #all, 2 do
    local until_ms, note = string.match(all[at + 1], '^(%d+) (.*)$')
    if tonumber(until_ms) <= given.now_ms then
      redis.call('HDEL', notes, all[at])
    elseif all[at] ~= given.replica then
      table.insert(found, note)
    end
  end
  return found
end

function operations.unmigrated()
  local found = {}
  for _, id in ipairs(redis.call('ZRANGE', old_by_time, 0, given.limit - 1)) do
    table.insert(found, redis.call('HGET', old_requests, id))
  end
  return found
end

function operations.migrate()
  for index, record in ipairs(given) do
    if redis.call('HEXISTS', old_requests, record.id) == 1 then
      add(record, ARGV[2 * index + 1], ARGV[2 * index + 2])
      redis.call('HDEL', old_requests, record.id)
      redis.call('ZREM', old_by_time, record.id)
      redis.call('SREM', old_pending, record.id)
    end
  end
  return 1
end

return operations[ARGV[1]]()
