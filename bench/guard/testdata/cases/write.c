int table[100];

int good(int n) { return table[n % 100] = n; }

int bad(int n) { return table[n] = n; } // want: global-buffer-overflow
