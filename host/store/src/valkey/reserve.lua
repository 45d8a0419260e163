-- Adds to every counter of a request, or to none. Returns whether they fit, and what each had used.
-- It decides as ledger.rs does.
--
-- Each counter has two keys. Its uses are a sorted set: the score is the time, and the member is the
-- running total before the use and after it. Its holds are a hash from an id to "AMOUNT EXPIRY".
local request = cjson.decode(ARGV[1])

-- Lua's numbers are floats, which hold 15 digits exactly. So an amount is a string of three times 15.
local PART, DIGITS = 15, 45
local ZERO = string.rep('0', DIGITS)

-- With a `sign` of -1 it subtracts.
local function add(first, second, sign)
  local result, carry = '', 0
  for last = DIGITS, PART, -PART do
    local start = last - PART + 1
    local part = tonumber(first:sub(start, last)) + sign * tonumber(second:sub(start, last)) + carry
    carry = part < 0 and -1 or part >= 10 ^ PART and 1 or 0
    result = string.format('%015.0f', part - carry * 10 ^ PART) .. result
  end
  return result
end

local function given(value)
  return value ~= cjson.null and value
end

local function whole(number)
  return string.format('%d', number)
end

-- The server's clock is the one that all replicas share.
local clock = redis.call('TIME')
local now_ms = clock[1] * 1000 + math.floor(clock[2] / 1000)
local time_ms = given(request.time_ms) or now_ms

local fits, used = 1, {}
for index, counter in ipairs(request.counters) do
  local uses, holds = KEYS[2 * index - 1], KEYS[2 * index]
  local last = redis.call('ZRANGE', uses, -1, -1, 'WITHSCORES')
  counter.total, counter.last_ms = last[1] and last[1]:sub(-DIGITS) or ZERO, tonumber(last[2]) or 0
  local first = redis.call('ZRANGEBYSCORE', uses, '(' .. whole(time_ms - counter.window_ms), '+inf', 'LIMIT', 0, 1)[1]
  local total = first and add(counter.total, first:sub(1, DIGITS), -1) or ZERO

  local all, is_held = redis.call('HGETALL', holds), false
  counter.lapsed = {}
  for at = 1, #all, 2 do
    local id, amount = all[at], all[at + 1]:sub(1, DIGITS)
    if tonumber(all[at + 1]:sub(DIGITS + 2)) <= now_ms then
      table.insert(counter.lapsed, id)
    elseif id == request.hold and amount >= counter.amount then
      is_held = true
    else
      total = add(total, amount, 1)
    end
  end
  local is_within = not given(counter.max) or add(total, counter.amount, 1) <= counter.max
  if not (is_held or is_within or counter.amount == ZERO) then
    fits = 0
  end
  used[index] = total
end
if fits == 0 or request.is_trial then
  return {fits, used}
end

for index, counter in ipairs(request.counters) do
  local uses, holds = KEYS[2 * index - 1], KEYS[2 * index]
  if counter.amount ~= ZERO and given(request.hold_ms) then
    redis.call('HSET', holds, request.hold, counter.amount .. ' ' .. whole(now_ms + request.hold_ms))
    redis.call('PEXPIRE', holds, whole(math.max(request.hold_ms, redis.call('PTTL', holds))))
  elseif counter.amount ~= ZERO then
    -- Totals must grow with time, so a use from a clock that is behind gets the time of the latest one.
    local member = counter.total .. add(counter.total, counter.amount, 1)
    redis.call('ZADD', uses, whole(math.max(time_ms, counter.last_ms)), member)
    redis.call('PEXPIRE', uses, whole(counter.kept_ms))
    -- More can go than has come, so what has expired never piles up.
    local expired = redis.call('ZCOUNT', uses, '-inf', whole(time_ms - counter.kept_ms))
    if expired > 0 then
      redis.call('ZREMRANGEBYRANK', uses, 0, math.min(expired, 8) - 1)
    end
    if given(request.hold) then
      redis.call('HDEL', holds, request.hold)
    end
  end
  for _, id in ipairs(counter.lapsed) do
    if id ~= request.hold then
      redis.call('HDEL', holds, id)
    end
  end
end
return {fits, used}
