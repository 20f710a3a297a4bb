// Erasing a map's element ends its iterator, so the loop has to go on from the one that erase returns.
#include <map>

extern "C" int good(int n) {
    std::map<int, int> ages;
    ages[1] = n;
    for (auto it = ages.begin(); it != ages.end();) {
        if (it->second > 5) it = ages.erase(it);
        else ++it;
    }
    return ages.size();
}

extern "C" int bad(int n) {
    std::map<int, int> ages;
    ages[1] = n;
    for (auto it = ages.begin(); it != ages.end(); ++it) { // want: use-after-free
        if (it->second > 5) ages.erase(it);
    }
    return ages.size();
}
