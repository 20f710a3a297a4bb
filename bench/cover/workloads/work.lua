-- Tables, strings, patterns, closures, coroutines and errors. arg[1] scales the work.
local rounds = tonumber(arg[1]) or 60
local state = 1
local function random(n) state = (state * 1103515245 + 12345) % 2147483648; return (state >> 8) % n end

local Vector = {}
Vector.__index = Vector
Vector.__add = function(a, b) return setmetatable({x = a.x + b.x, y = a.y + b.y}, Vector) end
function Vector:length() return math.sqrt(self.x ^ 2 + self.y ^ 2) end

local function tree(depth) return depth == 0 and {} or {tree(depth - 1), tree(depth - 1)} end
local function leaves(t) if t[1] then leaves(t[1]); leaves(t[2]) else coroutine.yield(1) end end

local failures = 0
for round = 1, rounds do
  local words = {}
  for i = 1, 4000 do words[i] = string.format("%s%d", string.char(97 + random(26)):rep(1 + random(3)), random(500)) end
  table.sort(words, function(a, b) return #a < #b or #a == #b and a < b end)
  local text, total = table.concat(words, " "):gsub("(%a)%1", string.upper), 0
  for digits in text:gmatch("%d+") do total = total + tonumber(digits) end
  local position = setmetatable({x = 0, y = 0}, Vector)
  for i = 1, 8000 do position = position + {x = i % 7 - 2.5, y = i // 3} end
  for one in coroutine.wrap(function() leaves(tree(11)) end) do total = total + one end
  for i = 1, 1000 do
    if not pcall(function() return i % 3 == 0 and error({i}) or i % 5 == 0 and #i end) then failures = failures + 1 end
  end
  print(round, total, string.format("%.2f", position:length()), load("return " .. round .. " << 2")())
end
os.exit(failures % 7)
