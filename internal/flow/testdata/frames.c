// Control flow that strains slot assignment and liveness, optimised or not.
struct record { char name[16]; int count; struct record *next; };
int more(int);

int swaps(int a, int b, int n) {
    while (more(n--)) {
        int t = a;
        a = b;
        b = t + (a > n ? more(a) : b);
    }
    return a - b;
}

void counts(void) {
    for (int i = 0; more(i); i += 3) {}
}

void carries_bound(struct record *r, int n) {
    for (; r; r = r->next) {
        char *cursor = r->name;
        for (int i = 0; i < n; i++) {
            int skip = more(i);
            if (skip) continue;
            cursor[i] = r->name[more(i) && more(n)];
        }
    }
}

int machine(const unsigned char *code, int n) {
    static void *const states[] = { &&add, &&twice, &&stop };
    int total = 0, scratch[n];
    if (n & 1) goto twice;
add:
    scratch[0] = total += more(n) * more(total);
    goto *states[*code++];
twice:
    total *= total;
    if (more(total)) goto add;
    goto *states[*code++];
stop:
    return total + scratch[n - 1];
}
