-- Calls, arithmetic, table access and sorting, with little allocation.
local function fib(n) if n < 2 then return n end return fib(n - 1) + fib(n - 2) end

local function sieve(marks, n)
  for i = 1, n do marks[i] = true end
  local count = 0
  for i = 2, n do
    if marks[i] then
      count = count + 1
      for j = i * i, n, i do marks[j] = false end
    end
  end
  return count
end

local function orbit(steps)
  local bodies = {}
  for i = 1, 6 do bodies[i] = { x = i, y = i * i % 7, dx = 0.0, dy = 0.1 * i, mass = 1 / i } end
  for _ = 1, steps do
    for i, a in ipairs(bodies) do
      for j = i + 1, #bodies do
        local b = bodies[j]
        local x, y = a.x - b.x, a.y - b.y
        local pull = 0.01 / (math.sqrt(x * x + y * y) + 0.1) ^ 3
        a.dx, a.dy = a.dx - x * b.mass * pull, a.dy - y * b.mass * pull
        b.dx, b.dy = b.dx + x * a.mass * pull, b.dy + y * a.mass * pull
      end
      a.x, a.y = a.x + 0.01 * a.dx, a.y + 0.01 * a.dy
    end
  end
  return string.format("%.6f", bodies[1].x)
end

local function shuffled(n)
  local list, state = {}, 1
  for i = 1, n do
    state = (state * 1103515245 + 12345) % 2147483648
    list[i] = state
  end
  table.sort(list)
  return list[n // 2]
end

local marks, primes = {}, 0
for _ = 1, 8 do primes = primes + sieve(marks, 400000) end
print(fib(31), primes, orbit(50000), shuffled(100000))
