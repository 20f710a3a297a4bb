// An assignment that frees before it copies has to allow for an object being assigned to itself.
template <bool checks> struct Box {
    int *value = new int(1);
    ~Box() { delete value; }
    void assign(const Box &other) {
        if (checks && this == &other) return;
        delete value;
        int copy = *other.value; // want: use-after-free
        value = new int(copy);
    }
};

extern "C" int good(int n) {
    Box<true> a, b;
    a.assign(n == 3 ? a : b);
    return *a.value;
}

extern "C" int bad(int n) {
    Box<false> a, b;
    a.assign(n == 3 ? a : b);
    return *a.value;
}
