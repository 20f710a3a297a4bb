// An object that deletes itself when its count reaches zero lives while one reference is left.
#include <atomic>

struct Shared {
    std::atomic<int> references{1};
    int value = 0;
    void retain() { references.fetch_add(1, std::memory_order_relaxed); }
    void release() { if (references.fetch_sub(1, std::memory_order_acq_rel) == 1) delete this; }
};

extern "C" int good(int n) {
    Shared *s = new Shared;
    s->retain();
    s->release();
    int value = s->value + n;
    s->release();
    return value;
}

extern "C" int bad(int n) {
    Shared *s = new Shared;
    if (n < 2) s->retain();
    s->release();
    int value = s->value; // want: use-after-free
    s->release();
    return value;
}
