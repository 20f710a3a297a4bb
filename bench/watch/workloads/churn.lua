-- Does little but allocate, and prints its CPU time.
local function tree(depth) return depth == 0 and {} or {tree(depth - 1), tree(depth - 1)} end
local kept = tree(14)
for round = 1, 60 do
  for _ = 1, 100 do tree(9) end
  local texts = {}
  for i = 1, 20000 do texts[i] = "item " .. i .. ":" .. round end
end
print(os.clock(), #kept)
