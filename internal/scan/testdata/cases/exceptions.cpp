// Exceptions: which handler runs, and what is lost or freed twice on the way.
#include <memory>
#include <stdexcept>
#include <vector>

struct Error {};
struct ParseError : Error {};
struct Other {};
void unknown();

static void parse(int n) {
    if (n < 0) throw ParseError();
}

void lost_on_unwinding(int n) {
    int *p = new int; // want: leak "an exception leaves lost_on_unwinding"
    parse(n);
    delete p;
}

void lost_on_throw(int n) {
    int *p = new int; // want: leak "'p'"
    if (n) throw std::runtime_error("no");
    delete p;
}

void owned_while_unwinding(int n) {
    std::unique_ptr<int> p(new int);
    parse(n);
}

void caught_by_base(int n) {
    int *p = new int;
    try {
        parse(n);
    } catch (const Other &) {
        return;
    } catch (const Error &) {
    }
    delete p;
}

void caught_by_nothing(int n) {
    int *p = new int; // want: leak
    try {
        parse(n);
    } catch (const Other &) {
    }
    delete p;
}

void caught_as_standard(int n) {
    int *p = new int;
    try {
        if (n) throw std::out_of_range("n");
    } catch (const std::runtime_error &) {
        delete p;
    } catch (const std::exception &) {
    }
    delete p;
}

void freed_in_handler_and_after(int n) {
    int *p = new int;
    try {
        parse(n);
    } catch (...) {
        delete p;
    }
    delete p; // want: double-free
}

static void free_and_rethrow(int *p, int n) {
    try {
        parse(n);
    } catch (...) {
        delete p;
        throw;
    }
}

void rethrown(int n) {
    int *p = new int;
    free_and_rethrow(p, n);
    delete p;
}

void rethrown_and_freed_again(int n) {
    int *p = new int;
    try {
        free_and_rethrow(p, n);
    } catch (const ParseError &) {
    }
    delete p; // want: double-free
}

void new_is_no_evidence() {
    int *a = new int;
    int *b = new int;
    delete a;
    delete b;
}

void unknown_code_is_no_evidence() {
    int *p = new int;
    try {
        unknown();
    } catch (...) {
        return;
    }
    delete p;
}

void handler_of_unknown_code() {
    int *p = new int;
    delete p;
    try {
        unknown();
    } catch (const Error &) {
        *p = 1; // want: use-after-free
    }
}

int checked_index_is_no_evidence(const std::vector<int> &v, int i) {
    int *p = new int(v.size());
    int value = v.at(i);
    delete p;
    return value;
}

struct Refuses {
    explicit Refuses(int n) { parse(n); }
};

void constructor_throws(int n) { delete new Refuses(n); }

void thrown_pointer() {
    try {
        throw new ParseError;
    } catch (Error *e) {
        delete e;
    }
}
