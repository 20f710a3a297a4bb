// The ways in which compiled C moves control. Only some of each are taken.
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define APART __attribute__((noinline))
static jmp_buf back;
static volatile int sink;

APART static void nothing(void) {}
APART __attribute__((cold)) static void complain(int n) { printf("odd %d\n", n); }
APART static void give_up(int n) { longjmp(back, n); }

APART static int dense(int n) {
    switch (n) {
    case 0: return sink + 3;
    case 1: sink++; // falls through
    case 2: return puts("two");
    case 3: complain(n); break;
    case 4: give_up(4); break;
    case 6: return sink * 7;
    case 7: abort();
    default: sink--;
    }
    return -1;
}

// No test bounds these tables, and the second follows the first.
APART static int unbounded(int a, int b) {
    switch (a) {
    case 0: sink = 11; break;
    case 1: sink += b; break;
    case 2: sink ^= 5; break;
    case 4: sink *= b; break;
    case 5: sink <<= 1; break;
    default: __builtin_unreachable();
    }
    switch (b & 7) {
    case 0: return sink / 3;
    case 1: return sink % 5;
    case 2: return sink - a;
    case 3: return sink | a;
    case 4: return printf("four\n");
    case 5: return -sink;
    case 6: return sink >> 2;
    case 7: return ~sink;
    }
    return 0;
}

APART static int threaded(const char *code) {
    static void *const table[] = {&&add, &&twice, &&never, &&stop};
    int value = 1;
    goto *table[*code++ - '0'];
add: value += 3; goto *table[*code++ - '0'];
twice: value *= 2; goto *table[*code++ - '0'];
never: value = puts("never"); goto *table[*code++ - '0'];
stop: return value;
}

APART static int by_distance(const char *code) {
    static const int table[] = {&&add - &&add, &&never - &&add, &&stop - &&add};
    int value = 1;
    goto *(&&add + table[*code++ & 3]);
add: value += sink; goto *(&&add + table[*code++ & 3]);
never: value = puts("never"); goto *(&&add + table[*code++ & 3]);
stop: return value;
}

// A label that is both in a table and in the code must compare equal to itself.
APART static int compares_labels(int n) {
    static void *volatile table[] = {&&left, &&right};
    void *volatile chosen = n ? &&right : &&left;
    int same = chosen == table[n];
    goto *chosen;
left: return printf("left %d\n", same);
right: return printf("right %d\n", same);
}

APART static int odd(int n);
APART static int even(int n) { return n ? odd(n - 1) : 1; }
APART static int odd(int n) { return n ? even(n - 1) : 0; }
static int (*const volatile parities[])(int) = {even, odd};
APART static int parity(int which, int n) { return parities[which](n); }

APART static double total(int count, ...) {
    va_list numbers;
    double sum = 0;
    va_start(numbers, count);
    while (count--) sum += va_arg(numbers, double);
    va_end(numbers);
    return sum;
}

APART static int search(const int *items, int count, int wanted) {
    for (int i = 0; i < count; i++) {
        if (items[i] < 0 && wanted > 100) continue;
        if (items[i] == wanted || items[i] == 2 * wanted) return i;
        if (__builtin_expect(items[i] > 1000, 0)) complain(i), exit(9);
    }
    return -1;
}

int main(int argc, char **argv) {
    void (*volatile idle)(void) = nothing;
    int items[] = {4, -1, 8, 15, 2000, 23};
    idle();
    if (!setjmp(back))
        for (int n = 1; n < 9; n++) printf("%d\n", dense(n * argc));
    printf("%d %d\n", unbounded(argc, 2), unbounded(5 * argc, 7));
    printf("%d %d %d\n", threaded("01013"), by_distance("002"), compares_labels(argc));
    printf("%d %g\n", parity(argc, 9), total(2, 1.5, 2.0));
    printf("%d\n", search(items, 6, 15 * argc));
    return search(items, 6, 23 * argc);
}
