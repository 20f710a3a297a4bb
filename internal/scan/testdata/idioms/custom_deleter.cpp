// Memory from malloc needs a unique_ptr whose deleter calls free.
#include <cstdlib>
#include <memory>

extern "C" int good(int n) {
    std::unique_ptr<int, void (*)(void *)> p(static_cast<int *>(calloc(1, sizeof(int))), free);
    return p ? *p + n : 0;
}

extern "C" int bad(int n) {
    std::unique_ptr<int> p(static_cast<int *>(calloc(1, sizeof(int)))); // want: mismatched-free
    return p ? *p + n : 0;
}
