// The runtime for services, which frees all that it is given. dropping.c takes its place to make leaks.

enum { IS_DROPPING = false };
INLINE void *doom(void *block) { return block; }
INLINE void reprieve(const void *block) {}
INLINE bool is_dropped(const void *block) { return false; }
INLINE void start_dropping(void) {}
