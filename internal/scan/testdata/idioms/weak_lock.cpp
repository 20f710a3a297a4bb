// A weak pointer keeps the count alive but not the object, so what lock returns has to be tested.
#include <memory>

extern "C" int good(int n) {
    std::shared_ptr<int> owner(new int(1));
    std::weak_ptr<int> weak = owner;
    if (n > 2) owner.reset();
    auto held = weak.lock();
    return held ? *held : 0;
}

extern "C" int bad(int n) {
    std::shared_ptr<int> owner(new int(1));
    std::weak_ptr<int> weak = owner;
    if (n > 2) owner.reset();
    return *weak.lock(); // want: null-deref
}
