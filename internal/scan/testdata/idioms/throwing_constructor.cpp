// When a constructor throws, its members are destroyed but its destructor is not run.
#include <memory>

struct Raw {
    int *data;
    explicit Raw(int n) : data(new int[4]) { if (n > 4) throw n; } // want: leak
    ~Raw() { delete[] data; }
};

struct Managed {
    std::unique_ptr<int[]> data;
    explicit Managed(int n) : data(new int[4]) { if (n > 4) throw n; }
};

template <class T> static int attempt(int n) {
    try {
        T object(n);
        return 0;
    } catch (int) {
        return -1;
    }
}

extern "C" int good(int n) { return attempt<Managed>(n); }

extern "C" int bad(int n) { return attempt<Raw>(n); }
