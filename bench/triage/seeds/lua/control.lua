local function counter(...) local n, rest = 0, {...} return function() n = n + #rest return n end end
local co = coroutine.wrap(function(a) for i = 1, 3 do a = coroutine.yield(counter(a, i)()) end end)
print(co(1), co(2), pcall(error, {}), select(2, pcall(function() local x return x.y end)))
local function deep(n) if n == 0 then goto done end do return 1 + deep(n - 1) end ::done:: return 0 end
print(deep(60), load(string.dump(counter))(1)())
collectgarbage("generational")
