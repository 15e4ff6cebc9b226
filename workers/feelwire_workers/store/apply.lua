-- Writes one batch to a shard if the shard is still at the expected offset.
-- KEYS: the position, then the names of what is expected, the values, the counters and the rankings.
-- ARGV: the expected offset, the new position and its life, the changes as MessagePack, and
-- the succession.
if (offset or '0') ~= ARGV[1] then
  return 0
end
local expected, values, counters, rankings = unpack(cmsgpack.unpack(ARGV[6]))
local index = 1

local function next_key()
  index = index + 1
  return KEYS[index]
end

local function limit_life(key, life, renew)
  local left = redis.call('TTL', key)
  if left == -1 or (renew and left < life) or (not renew and left > life) then
    redis.call('EXPIRE', key, life)
  end
end

local function with_successors(key, life, renew)
  if renew then
    return {key}
  end
  local list, keys = successors_of .. key, {key}
  for _, successor in ipairs(redis.call('LRANGE', list, 0, -1)) do
    if redis.call('EXISTS', successor) == 0 then
      redis.call('LREM', list, 1, successor)
    elseif redis.call('RENAMENX', successor, key) == 0 then -- some readers know only `key`
      keys[#keys + 1] = successor
    end
  end
  local left = redis.call('TTL', keys[#keys])
  if left >= 0 and left < life - ARGV[7] then
    keys[#keys + 1] = shard .. 'successor:' .. ARGV[1] .. ':' .. key
    redis.call('RPUSH', list, keys[#keys])
    limit_life(list, life, true)
  end
  return keys
end

local function count(key, amounts, taken)
  if redis.call('EXISTS', key) == 0 then
    redis.call('HSET', key, 'since', ARGV[1])
  end
  local net = {}
  for field, amount in pairs(amounts) do
    net[field] = amount
  end
  for added_at, earlier in pairs(taken) do
    if added_at >= tonumber(redis.call('HGET', key, 'since') or 0) then
      for field, amount in pairs(earlier) do
        net[field] = (net[field] or 0) - amount
      end
    end
  end
  for field, amount in pairs(net) do
    if redis.call('HINCRBY', key, field, amount) <= 0 then
      redis.call('HDEL', key, field)
    end
  end
  if redis.call('HLEN', key) == 1 then
    redis.call('HDEL', key, 'since')
  end
end

local function rank(key, limit, placed, removed)
  for _, member in ipairs(removed) do
    redis.call('ZREM', key, member)
  end
  -- unpack fails on some thousands of values.
  for first = 1, #placed, 1000 do
    redis.call('ZADD', key, unpack(placed, first, math.min(first + 999, #placed)))
  end
  redis.call('ZREMRANGEBYRANK', key, limit, -1)
end

for _, content in ipairs(expected) do
  if (redis.call('GET', next_key()) or '') ~= content then
    return 0
  end
end

-- A script that fails is not rolled back, so the shard counts as spoilt until the last line.
redis.call('HSET', KEYS[1], 'offset', '-1')

for _, value in ipairs(values) do
  local key, life, content = next_key(), value[1], value[2]
  if content then
    redis.call('SET', key, content, 'EX', math.max(life, redis.call('TTL', key)))
  else
    redis.call('DEL', key)
  end
end

for _, change in ipairs(counters) do
  local life, amounts, renew, taken = unpack(change)
  for _, key in ipairs(with_successors(next_key(), life, renew)) do
    count(key, amounts, taken)
    limit_life(key, life, renew)
  end
end

for _, change in ipairs(rankings) do
  local life, limit, renew, placed, removed = unpack(change)
  for _, key in ipairs(with_successors(next_key(), life, renew)) do
    rank(key, limit, placed, removed)
    limit_life(key, life, renew)
  end
end

redis.call('HSET', KEYS[1], 'offset', ARGV[2], 'partitions', ARGV[3], 'checked_at', ARGV[4],
  'followed', ARGV[2], 'era', era)
limit_life(KEYS[1], tonumber(ARGV[5]), true)
return 1
