// A guard frees at the end of its scope unless it is dismissed.
template <class F> struct Guard {
    F undo;
    bool armed = true;
    ~Guard() { if (armed) undo(); }
};
template <class F> static Guard<F> guard(F undo) { return {undo}; }

extern "C" int good(int n) {
    int *p = new int(n);
    auto undo = guard([p] { delete p; });
    if (n < 4) return 0;
    undo.armed = false;
    delete p;
    return 1;
}

extern "C" int bad(int n) {
    int *p = new int(n);
    auto undo = guard([p] { delete p; }); // want: double-free
    if (n < 4) return 0;
    delete p;
    return 1;
}
