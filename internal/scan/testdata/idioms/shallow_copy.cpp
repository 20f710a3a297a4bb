// The copy constructor that the compiler writes shares what a destructor frees.
struct Shallow {
    int *value = new int(1);
    ~Shallow() { delete value; } // want: double-free
};

struct Deep {
    int *value = new int(1);
    Deep() = default;
    Deep(const Deep &other) : value(new int(*other.value)) {}
    ~Deep() { delete value; }
};

extern "C" int good(int n) {
    Deep first;
    if (n > 1) {
        Deep second = first;
        return *second.value;
    }
    return 0;
}

extern "C" int bad(int n) {
    Shallow first;
    if (n > 1) {
        Shallow second = first;
        return *second.value;
    }
    return 0;
}
