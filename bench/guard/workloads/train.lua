-- Other work than measure.lua's: backtracking, a matrix product and counting letters.
local function queens(n, row, columns)
  if row > n then return 1 end
  local count = 0
  for column = 1, n do
    local safe = true
    for above = 1, row - 1 do
      local apart = math.abs(columns[above] - column)
      if apart == 0 or apart == row - above then safe = false break end
    end
    if safe then
      columns[row] = column
      count = count + queens(n, row + 1, columns)
    end
  end
  return count
end

local function product(n)
  local m, total = { size = n }, 0
  for i = 1, n do
    m[i] = {}
    for j = 1, n do m[i][j] = i / j end
  end
  for i = 1, m.size do
    for j = 1, m.size do
      for k = 1, m.size do total = total + m[i][k] * m[k][j] end
    end
  end
  return total
end

local counts, text = {}, string.rep("the quick brown fox ", 5000)
for i = 1, #text do counts[text:byte(i)] = (counts[text:byte(i)] or 0) + 1 end
print(queens(8, 1, {}), product(70), counts[32])
