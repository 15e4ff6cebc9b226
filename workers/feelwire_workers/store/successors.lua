-- Begins every script, whose KEYS[1] is the position. `layout.SUCCESSION` explains successors.
-- Earlier releases write no successors, so once one has moved the offset, those so far are void.
local offset, followed, era = unpack(redis.call('HMGET', KEYS[1], 'offset', 'followed', 'era'))
if not era or offset ~= followed then
  era = offset or '0'
end
local shard = KEYS[1]:sub(1, -#'position' - 1)
-- With a key after it, this names the list of that key's successors, the oldest first.
local successors_of = shard .. 'successors:' .. era .. ':'

local function read(command, key, ...)
  local reply = redis.call(command, key, ...)
  if reply and #reply == 0 then
    for _, successor in ipairs(redis.call('LRANGE', successors_of .. key, 0, -1)) do
      reply = redis.call(command, successor, ...)
      if #reply > 0 then break end
    end
  end
  return reply
end

