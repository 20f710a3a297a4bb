/* Arithmetic, bases, the maths library, and enough names to grow every table. */
scale = 12
1.5 + 2.25; 1 - 30.125; 99999 + 1; -3 * 4.5; 22 / 7; 1 / 0.003; 17 % 5; 2 ^ 70; 2 ^ -3; 5 - 5
sqrt(2); sqrt(0.25); s(1); c(1); a(1); l(2); e(1); j(1, 2); length(123.45); scale(1.25)
x = 7 ^ 150; x * x; x * 3 ^ 95; x / 3 ^ 40
obase = 16; 255.5; obase = 100; 12345.678; obase = 10; ibase = 16; FF.8; ibase = A
define fact(n) { if (n < 2) return 1; return n * fact(n - 1); }
define fill(*v[], n) { auto i, w[]; for (i = 0; i < n; i++) { v[i * 70] = i; w[i] = i; }; }
define sum(v[], n) { auto i, s; while (i < n) { s += v[i++ * 70]; if (s > 99) break else continue; }; return s; }
define void greet() { print "hello\t", 1, "\n"; "text"; }
define fact(n) { auto r; for (r = 1; n > 1; --n) r *= n; return (r); }
fact(20); fill(table[], 70); sum(table[], 70); greet()
table[3]++; --table[3]; table[4] += 2; long_name = 3; long_name ^= 2; long_name--; last
1 < 2 && 2 >= 1 || !0; 1 == 1.0; 1 != 2
v1=v2=v3=v4=v5=v6=v7=v8=v9=v10=v11=v12=v13=v14=v15=v16=v17=v18=v19=v20=v21=v22=v23=v24=v25=v26=v27=v28=v29=v30=v31=v32=v33=1
a1[0]=a2[0]=a3[0]=a4[0]=a5[0]=a6[0]=a7[0]=a8[0]=a9[0]=b1[0]=b2[0]=b3[0]=b4[0]=b5[0]=b6[0]=b7[0]=b8[0]=1
c1[0]=c2[0]=c3[0]=c4[0]=c5[0]=c6[0]=c7[0]=c8[0]=c9[0]=d1[0]=d2[0]=d3[0]=d4[0]=d5[0]=d6[0]=d7[0]=d8[0]=1
1 / 0
undefined(1)
fact(1, 2)
define broken(a, a) { return 1 +; }
