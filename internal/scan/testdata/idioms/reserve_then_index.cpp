// Room that a vector has reserved can be indexed only as far as it goes.
#include <vector>

extern "C" int good(int n) {
    if (n < 0 || n > 8) return -1;
    std::vector<int> counts;
    counts.resize(9);
    return ++counts[n];
}

extern "C" int bad(int n) {
    if (n < 0 || n > 8) return -1;
    std::vector<int> counts;
    counts.reserve(8);
    return counts[n] = 1; // want: heap-buffer-overflow
}
