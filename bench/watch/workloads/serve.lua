-- Each line gives how many requests to hold, how many entries to cache, and how much work to do.
local queue, first, last, cache, cached, pool = {}, 1, 0, {}, 0, {}
for line in io.lines() do
  local held, wanted, work = line:match("(%d+) (%d+) (%d+)")
  for i = 1, tonumber(work) do
    local words = {}
    for word in ("get /item/" .. last .. " " .. ("x"):rep(i % 90)):gmatch("%S+") do words[#words + 1] = word:upper() end
    local buffer = table.remove(pool) or {0, 0, 0, 0, 0, 0, 0, 0}
    last = last + 1
    queue[last] = {id = last, text = table.concat(words, ","), buffer = buffer, reply = function() return i end}
  end
  while last - first >= tonumber(held) do
    pool[#pool + 1], queue[first], first = queue[first].buffer, nil, first + 1
  end
  while cached < tonumber(wanted) do
    cached = cached + 1
    cache[cached] = string.format("%d:%s", cached, ("v"):rep(200))
  end
  if cached > 0 then cache[math.random(cached)] = string.pack("s4", ("w"):rep(200) .. last) end
  load("return " .. last)()
end
