// A lambda that outlives a variable has to capture it by value.
static auto by_value(int n) { return [n] { return n; }; }

static auto by_reference(int n) { return [&n] { return n; }; } // want: use-after-return

extern "C" int good(int n) { return by_value(n)(); }

extern "C" int bad(int n) { return by_reference(n)(); }
