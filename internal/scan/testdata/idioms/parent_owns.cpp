// A constructor that registers its object with a parent hands the object over.
#include <vector>

struct Widget {
    std::vector<Widget *> children;
    explicit Widget(Widget *parent) { if (parent) parent->children.push_back(this); }
    ~Widget() { for (Widget *child : children) delete child; }
};

extern "C" int good(int n) {
    Widget window(nullptr);
    new Widget(&window);
    if (n > 1) new Widget(&window);
    return 0;
}

extern "C" int bad(int n) {
    Widget window(nullptr);
    new Widget(n > 1 ? nullptr : &window); // want: leak
    return 0;
}
