// Deleting through a base class frees a derived class's members only if the destructor is virtual.
struct Plain { ~Plain() {} };
struct Virtual { virtual ~Virtual() {} };

template <class Base> struct Derived : Base {
    int *data = new int[4]; // want: leak
    ~Derived() { delete[] data; }
};

extern "C" int good(int n) {
    Virtual *object = new Derived<Virtual>;
    delete object;
    return n;
}

extern "C" int bad(int n) {
    Plain *object = new Derived<Plain>;
    delete object;
    return n;
}
