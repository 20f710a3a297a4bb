// Constructors, virtual calls, lambdas, smart pointers and the rarer forms of new.
#include <functional>
#include <memory>
#include <new>

struct Action {
    virtual ~Action() {}
    virtual void apply(int *p) const = 0;
};
struct Frees : Action {
    void apply(int *p) const override { delete p; }
};
struct Reads : Action {
    void apply(int *p) const override { last = *p; }
    mutable int last = 0;
};

static void run(const Action &action, int *p) { action.apply(p); }

void virtual_frees() { run(Frees(), new int(1)); }

void virtual_reads() { run(Reads(), new int(1)); } // want: leak

void virtual_frees_twice() {
    Action *action = new Frees;
    int *p = new int(1);
    action->apply(p);
    delete action;
    delete p; // want: double-free "Frees::apply released"
}

void cast_down() {
    Action *action = new Reads;
    if (Reads *reads = dynamic_cast<Reads *>(action)) delete reads;
}

void cast_fails() {
    Action *action = new Reads; // want: leak
    if (Frees *frees = dynamic_cast<Frees *>(action)) delete frees;
}

struct Counted {
    int *value = new int;
    ~Counted() { delete value; }
};

void array_with_count() { delete[] new Counted[2]; }

struct Noisy {
    int n = 0;
    ~Noisy() { n = 1; }
};

void array_of_any_length(unsigned n) { delete[] new Noisy[n]; }

void array_with_count_as_scalar() { delete new Noisy[2]; } // want: mismatched-free

void one_too_many(int n) {
    int *p = new int[n];
    p[n] = 0; // want: heap-buffer-overflow
    delete[] p;
}

void placed() {
    alignas(Counted) char room[sizeof(Counted)];
    (new (room) Counted)->~Counted();
}

void placed_in_too_little() {
    char room[4];
    new (room) long(1); // want: stack-buffer-overflow
}

void placed_then_deleted() {
    long room;
    delete new (&room) long(1); // want: invalid-free
}

struct alignas(64) Line { char bytes[64]; };

void aligned() { delete new Line; }

void aligned_lost() { new Line[2]; } // want: leak

void may_fail() {
    if (int *p = new (std::nothrow) int) delete p;
}

int *once() {
    static int *only = new int;
    return only;
}

int lambda_frees() {
    int *p = new int(1);
    auto drop = [&] { delete p; };
    drop();
    return *p; // want: use-after-free "a lambda in lambda_frees"
}

void function_frees() {
    int *p = new int(1);
    std::function<void()> drop = [p] { delete p; };
    drop();
    delete p; // want: double-free
}

int shared_survives() {
    auto first = std::make_shared<int>(1);
    auto second = first;
    int *p = first.get();
    first.reset();
    return *p;
}

int shared_ends() {
    auto only = std::make_shared<int>(1);
    int *p = only.get();
    only.reset();
    return *p; // want: use-after-free "std::shared_ptr::reset"
}

void shared_twice() {
    int *p = new int;
    std::shared_ptr<int> first(p), second(p);
} // want: double-free

void released() {
    auto p = std::make_unique<int>(1); // want: leak "std::make_unique"
    p.release();
}

int moved_from() {
    auto p = std::make_unique<int>(1);
    auto q = std::move(p);
    return *p; // want: null-deref
}

// An unrelated class has the only function that fits this call.
struct Sink { virtual void put(long *p, int) = 0; };
struct Bin { virtual void drop(long *p, int) { delete p; } } bin;

long put_local(Sink *sink) {
    long x = 0;
    sink->put(&x, 0);
    return x;
}
