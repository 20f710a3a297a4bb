define s(v[]) { return (v[0] + v[1]) }
a[0] = 3; a[1] = 4
s(a[])
