try { null.x; } catch (e) { print(e.message.toUpperCase().split(" ")); } finally { print(encodeURI("a b")); }
print("a long string of some words".replace(/(\w+) (s\w*)/g, "$2-$1").match(/[a-z]+/)[0].concat("!").slice(1));
switch (eval("1 + 1")) { case 2: print(new Function("a", "return a")(3).toString(2)); }
