var o = {b: [3, 1, 2], get c() { return this.b.sort().join("-"); }};
for (var k in o) print(k, o[k]);
delete o.b;
print(JSON.stringify(JSON.parse('{"x":[1,{"y":"z"}]}')), Object.keys(o), new Date(0).toISOString());
for (var i = 0; i < 200; i++) o["k" + i] = function () { return arguments.length + i; };
gc();
