#include <vector>

namespace shop {
struct Base {
  virtual ~Base();
  int id;
};
struct Cart : Base {
  Cart(int &count);
  static int made;
  std::vector<int> items;
};
Base::~Base() {}
Cart::Cart(int &count) {
  for (int item : items)
    count += item;
  items.push_back(count);
}
} // namespace shop
