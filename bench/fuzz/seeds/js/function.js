function f(o) { return o.n > 1 ? /a+/.test("aa") : null; } print(f({n: 2}));
