scale = 3
sqrt(2) / 7 + 2 ^ 4
obase = 16
255
