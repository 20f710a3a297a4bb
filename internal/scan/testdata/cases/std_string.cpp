// Pointers and views into a std::string last until it grows or ends.
#include <cstring>
#include <iostream>
#include <string>
#include <string_view>

static std::string name() { return "a name that is too long to be short"; }

char of_temporary() {
    const char *p = name().c_str();
    return *p; // want: use-after-free "std::string::~string"
}

size_t within_expression() { return strlen(name().c_str()); }

char view_of_temporary() {
    std::string_view view = name() + "!";
    return view[0]; // want: use-after-free
}

char view_of_variable() {
    std::string s = name();
    std::string_view view = s;
    return view[0];
}

char after_growth() {
    std::string s = "abc";
    const char *p = s.c_str();
    s += "more than the fifteen that fit";
    return *p; // want: use-after-free
}

char within_capacity() {
    std::string s;
    s.reserve(100);
    const char *p = s.data();
    s.append("more than the fifteen that fit");
    return *p;
}

static void decorate(std::string &s) { s.append(40, '-'); }

char grown_by_callee() {
    std::string s = "abc";
    const char *p = s.c_str();
    decorate(s);
    return *p; // want: use-after-free
}

char fetched_again() {
    std::string s = "abc";
    const char *p = s.c_str();
    decorate(s);
    p = s.c_str();
    return *p;
}

char moved() {
    std::string keeper;
    const char *p;
    {
        std::string s = name();
        p = s.c_str();
        keeper = std::move(s);
    }
    return *p;
}

void copied_out() {
    char small[8];
    std::string s = "0123456789";
    strcpy(small, s.c_str()); // want: stack-buffer-overflow
}

void printed() {
    const char *p = name().c_str();
    std::cout << 1 << p << std::endl; // want: use-after-free
}

void printing_keeps_nothing() {
    char *p = new char[4](); // want: leak
    std::cout << p;
}

int index_from_stream() {
    int table[4] = {}, i;
    std::cin >> i;
    return i < 0 ? 0 : table[i]; // want: stack-buffer-overflow
}

std::string_view view_returned() {
    std::string s = name();
    return s;
} // want: use-after-free "the result points"

char callers_string_grows(std::string &s) {
    const char *p = s.c_str();
    s += "abc";
    return *p; // want: use-after-free
}

std::string from_elsewhere();

char of_unknown_temporary() {
    const char *p = from_elsewhere().c_str();
    return *p; // want: use-after-free
}

size_t searched_from(const std::string &s) { return s.find("x", 5); }

char shrunk(std::string &s, size_t n) {
    const char *p = s.data();
    if (n > s.size()) return 0;
    s.resize(n);
    s.pop_back();
    return *p;
}
