local t = setmetatable({}, {__index = function(_, k) return k .. "?" end, __gc = function() end})
for i = 1, 70 do t[i], t["k" .. i] = i * 1.5, ("x"):rep(i) end
table.sort(t, function(a, b) return a > b end)
print(t.missing, #t, table.concat(t, ",", 1, 3), string.format("%5s %q", t.k3, t.k50:gsub("x", "yz")))
t = nil
collectgarbage()
