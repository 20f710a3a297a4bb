// Binding a temporary to a reference extends its life, but not by way of a function's result.
#include <algorithm>

extern "C" int good(int n) {
    const int &next = n + 1;
    const int &larger = std::max(n, next);
    return larger;
}

extern "C" int bad(int n) {
    const int &larger = std::max(n, n + 1);
    return larger; // want: use-after-return
}
