function greet(name)
  if name == nil then return "nobody" end
  return string.format("hello %s", name)
end
print(greet("you"), math.floor(2.5))
