// A choice between a string and a literal makes a temporary string, which a view does not keep alive.
#include <string>
#include <string_view>

extern "C" int good(int n) {
    std::string name(40, 'x');
    std::string_view view = n > 0 ? std::string_view(name) : "none";
    return view.front();
}

extern "C" int bad(int n) {
    std::string name(40, 'x');
    std::string_view view = n > 0 ? name : "none";
    return view.front(); // want: use-after-free
}
