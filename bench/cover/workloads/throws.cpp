// A calculator whose input is often wrong, so that exceptions pass through frames with objects to destroy.
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

struct SyntaxError : std::runtime_error { using std::runtime_error::runtime_error; };
struct ByZero {};
using Names = std::map<std::string, long>;
static long alive;

struct Node {
    Node() { alive++; }
    virtual ~Node() { alive--; }
    virtual long value(const Names &) const = 0;
};
using Tree = std::unique_ptr<Node>;

struct Number : Node {
    long number;
    explicit Number(long n) : number(n) {}
    long value(const Names &) const override { return number; }
};

struct Name : Node {
    std::string name;
    explicit Name(std::string n) : name(std::move(n)) {}
    long value(const Names &names) const override { return names.at(name); }
};

struct Binary : Node {
    char sign;
    Tree left, right;
    Binary(char s, Tree l, Tree r) : sign(s), left(std::move(l)), right(std::move(r)) {}
    long value(const Names &names) const override {
        long a = left->value(names) % 10007, b = right->value(names) % 10007;
        switch (sign) {
        case '+': return a + b;
        case '-': return a - b;
        case '*': return a * b;
        case '&': return a & b;
        case '%': return b ? a % b : a;
        case '/': return b ? a / b : throw ByZero();
        }
        throw SyntaxError(std::string("no operator ") + sign);
    }
};

static Tree parse(const char *&at) {
    if (*at >= '0' && *at <= '9') return std::make_unique<Number>(std::strtol(at, const_cast<char **>(&at), 10));
    if (*at >= 'a' && *at <= 'z') return std::make_unique<Name>(std::string(1, *at++));
    if (*at++ != '(') throw SyntaxError("an operand is missing");
    Tree left = parse(at);
    char sign = *at++;
    Tree right = parse(at);
    if (*at++ != ')') throw SyntaxError("a bracket is missing");
    return std::make_unique<Binary>(sign, std::move(left), std::move(right));
}

int main(int argc, char **argv) {
    unsigned state = 1;
    auto random = [&](unsigned n) { return ((state = state * 1103515245 + 12345) >> 8) % n; };
    std::function<std::string(int)> write = [&](int depth) -> std::string {
        if (!depth) return random(3) ? std::to_string(random(90)) : std::string(1, random(100) ? 'a' + random(2) : 'z');
        std::string text = "(" + write(depth - 1);
        text += random(300) ? "+-*&%/"[random(6)] : '?';
        return text + write(random(depth)) + (random(200) ? ")" : "]");
    };
    Names names{{"a", 3}, {"b", 5}}, errors;
    long sum = 0;
    for (int i = argc > 1 ? std::atoi(argv[1]) : 200000; i > 0; i--) {
        std::string text = write(6);
        const char *at = text.c_str();
        try {
            try {
                sum += parse(at)->value(names);
            } catch (const std::out_of_range &) {
                errors["unknown name"]++;
                throw;
            }
        } catch (const SyntaxError &error) {
            errors[error.what()]++;
        } catch (ByZero) {
            errors["by zero"]++;
        } catch (...) {
            sum++;
        }
    }
    for (const auto &[what, count] : errors) std::printf("%s: %ld\n", what.c_str(), count);
    std::printf("%ld, %ld alive\n", sum, alive);
    return errors.size();
}
