// Containers carry pointers exactly, and invalidate what the standard says.
#include <list>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

int past_the_end() {
    std::vector<int> v(4);
    return v[4]; // want: heap-buffer-overflow
}

int iterator_after_growth() {
    std::vector<int> v{1, 2};
    auto first = v.begin();
    v.push_back(3);
    return *first; // want: use-after-free "std::vector::push_back"
}

int summed() {
    std::vector<int> v{1, 2};
    v.push_back(3);
    v.resize(8);
    int sum = 0;
    for (int x : v) sum += x;
    return sum + v[7];
}

void vector_drops_pointers() {
    std::vector<int *> v;
    v.push_back(new int); // want: leak
}

void vector_emptied() {
    std::vector<int *> v;
    v.push_back(new int);
    v.push_back(new int);
    for (int *p : v) delete p;
}

size_t vector_of_strings() {
    std::vector<std::string> v;
    v.push_back("one");
    v.emplace_back("two");
    return v[0].size() + v[1][0];
}

static void free_last(std::list<int *> copy) { delete copy.back(); }

void list_copied() {
    std::list<int *> list;
    list.push_back(new int);
    free_last(list);
    delete list.front(); // want: double-free "'list.front\(\)'"
}

int list_erased() {
    std::list<int> list{1, 2};
    auto first = list.begin();
    list.erase(first);
    return *first; // want: use-after-free
}

int list_spliced() {
    std::list<int> kept;
    int *p;
    {
        std::list<int> other{1};
        p = &other.front();
        kept.splice(kept.end(), other);
    }
    return *p;
}

static int look_up(std::map<int, int *> copy) { return *copy[2]; } // want: use-after-free

int map_copied() {
    std::map<int, int *> map;
    int *p = new int(1);
    map[1] = map[2] = map[0] = p;
    delete p;
    return look_up(map);
}

void map_drops_pointers() {
    std::map<int, int *> map;
    map[1] = new int; // want: leak
}

void map_emptied() {
    std::map<int, int *> map;
    map[2] = new int;
    map[1] = new int;
    for (auto &entry : map) delete entry.second;
}

int set_erased(bool other) {
    std::set<int> set;
    const int &one = *set.insert(1).first;
    auto two = set.insert(2).first;
    set.erase(two);
    return other ? one : *two; // want: use-after-free
}

int callers_vector_grows(std::vector<int> &v) {
    int &first = v[0];
    v.push_back(1);
    return first; // want: use-after-free
}

int callers_vector_has_room(std::vector<int> &v) {
    v.reserve(v.size() + 2);
    int *first = v.data();
    v.push_back(1);
    return *first;
}

static void fill(std::vector<int *> &v) {
    v.push_back(new int);
    v.push_back(new int);
}

void filled_by_callee() {
    std::vector<int *> v;
    v.reserve(1);
    fill(v);
    for (int *p : v) delete p;
}

int *elements_returned() {
    std::vector<int> v(3);
    return v.data();
} // want: use-after-free "the result points"

int no_elements() {
    std::vector<int> v;
    return v[0]; // want: null-deref "'&v\[0\]'"
}

bool bits() {
    std::vector<bool> v(10);
    v.push_back(false);
    v.resize(100);
    return v[99];
}

int table_cleared() {
    std::unordered_map<int, int> table;
    int &value = table[1];
    table.clear();
    return value; // want: use-after-free
}

size_t strings_from_list() {
    std::vector<std::string> v{"a", "b"};
    v.push_back(v[0]);
    v.insert(v.begin(), v[1]);
    auto copy = v;
    copy = v;
    v.clear();
    return copy[3].size();
}

struct Recent {
    std::list<int> order;
    std::map<int, std::list<int>::iterator> places;
    void put(int key) {
        auto old = places.find(key);
        if (old != places.end()) { order.erase(old->second); places.erase(old); }
        order.push_front(key);
        places[key] = order.begin();
        if (places.size() > 2) { places.erase(order.back()); order.pop_back(); }
    }
};

void containers_kept_in_step() { Recent r; r.put(1); r.put(2); r.put(1); r.put(3); r.put(2); }
