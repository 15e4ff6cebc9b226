-- Writes one batch to a shard if the shard is still at the expected offset.
-- KEYS: the position, then the names of the values, the counters and the rankings.
-- ARGV: the expected offset, the new position and its life, and the changes as MessagePack.
if (redis.call('HGET', KEYS[1], 'offset') or '0') ~= ARGV[1] then
  return 0
end
local values, counters, rankings = unpack(cmsgpack.unpack(ARGV[6]))
local index = 1

local function next_key()
  index = index + 1
  return KEYS[index]
end

local function limit_life(key, life, renew)
  if renew or redis.call('TTL', key) == -1 then
    redis.call('EXPIRE', key, life)
  end
end

-- A script that fails is not rolled back, so the shard counts as spoilt until the last line.
redis.call('HSET', KEYS[1], 'offset', '-1')

for _, value in ipairs(values) do
  local life, content = value[1], value[2]
  if content then
    redis.call('SET', next_key(), content, 'EX', life)
  else
    redis.call('DEL', next_key())
  end
end

for _, change in ipairs(counters) do
  local key = next_key()
  for field, amount in pairs(change[2]) do
    if redis.call('HINCRBY', key, field, amount) <= 0 then
      redis.call('HDEL', key, field)
    end
  end
  limit_life(key, change[1], change[3])
end

for _, change in ipairs(rankings) do
  local key = next_key()
  local life, limit, renew, placed, removed = unpack(change)
  for _, member in ipairs(removed) do
    redis.call('ZREM', key, member)
  end
  -- unpack fails on some thousands of values.
  for first = 1, #placed, 1000 do
    redis.call('ZADD', key, unpack(placed, first, math.min(first + 999, #placed)))
  end
  redis.call('ZREMRANGEBYRANK', key, limit, -1)
  limit_life(key, life, renew)
end

redis.call('HSET', KEYS[1], 'offset', ARGV[2], 'partitions', ARGV[3], 'checked_at', ARGV[4])
redis.call('EXPIRE', KEYS[1], ARGV[5])
return 1
