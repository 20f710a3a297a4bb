define f(n) {
  auto i, p
  p = 1
  for (i = 2; i <= n; i++) p *= i
  return (p)
}
if (f(5) > 100) print "large\n"
