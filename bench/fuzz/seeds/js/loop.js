var a = [1, 2]; for (var i = 0; i < 2; i++) print(a[i] + "x");
